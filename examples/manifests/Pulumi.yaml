name: manifests
runtime: yaml
description: Plain manifests and a kustomization, each object as a resource.

config:
  namespace:
    type: string
    default: shop

resources:
  home:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata:
        name: ${namespace}

  cluster:
    type: pulumi:providers:kubernetes
    properties:
      namespace: ${home.metadata.name} # for the objects that name none

  app:
    type: kubernetes:yaml/v2:ConfigGroup
    properties:
      files:
        - manifests/*.yaml
    options:
      provider: ${cluster}

  reports:
    type: kubernetes:kustomize/v2:Directory
    properties:
      directory: overlay
    options:
      provider: ${cluster}
