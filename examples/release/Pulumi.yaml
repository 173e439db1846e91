name: release
runtime: yaml
description: A Helm release of a local chart, which is rolled back if an upgrade fails.

config:
  namespace:
    type: string
    default: guestbook
  greeting:
    type: string
    default: Welcome

resources:
  guestbook:
    type: kubernetes:helm.sh/v3:Release
    properties:
      name: guestbook
      namespace: ${namespace}
      createNamespace: true
      chart: ./guestbook
      values:
        replicas: 2
        greeting: ${greeting}
      atomic: true
      maxHistory: 10

outputs:
  revision: ${guestbook.status.revision}
  objects: ${guestbook.resourceNames}
