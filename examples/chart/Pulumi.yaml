name: chart
runtime: yaml
description: A local Helm chart with a secret value, and a migration that runs as a hook.

config:
  namespace:
    type: string
    default: shop
  password: # pulumi config set --secret password
    type: string
    secret: true

resources:
  home:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata:
        name: ${namespace}

  shop:
    type: kubernetes:helm.sh/v4:Chart
    properties:
      chart: ./shop
      namespace: ${home.metadata.name}
      values:
        replicas: 2
        password: ${password} # stays secret in the env vars that it is rendered into
