name: rollout
runtime: yaml
description: A Deployment and its Service, through a provider that is given its own kubeconfig.

config:
  kubeconfig: # a path, or the contents
    type: string
    secret: true
  image:
    type: string
    default: nginx:1.27
  timeoutSeconds:
    type: integer
    default: 300

variables:
  labels:
    app: web

resources:
  cluster:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${kubeconfig}
      namespace: default

  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata:
        annotations:
          pulumi.com/timeoutSeconds:
            fn::toJSON: ${timeoutSeconds} # an annotation is a string
      spec:
        replicas: 5
        selector:
          matchLabels: ${labels}
        template:
          metadata:
            labels: ${labels}
          spec:
            containers:
              - name: nginx
                image: ${image}
    options:
      provider: ${cluster}

  frontend:
    type: kubernetes:core/v1:Service
    properties:
      spec:
        selector: ${labels}
        ports:
          - port: 80
    options:
      provider: ${cluster}

outputs:
  deployment: ${web.metadata.name}
  availablePods: ${web.status.availableReplicas}
  address: ${frontend.spec.clusterIP}
