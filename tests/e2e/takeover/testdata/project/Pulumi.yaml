# Every file here is a Go template with double square brackets. The recorded
# stacks were made from revision 1, so what that renders to must not change.
name: test
runtime: yaml
variables:
  ns: ${namespace.metadata.name}
  labels: [[.Labels]]
resources:
  namespace:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata: {name: [[.Name]], labels: "${labels}"}
  clientSide:
    type: pulumi:providers:kubernetes
    properties: {enableServerSideApply: false, namespace: [[.Name]]}
  mutating:
    type: pulumi:providers:kubernetes
    properties: {enableConfigMapMutable: true, namespace: [[.Name]]}

  # Auto-named objects, and Secrets.
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {namespace: "${ns}", labels: "${labels}"}
      data: {greeting: hello, empty: ""}
      binaryData: {}
  password:
    type: kubernetes:core/v1:Secret
    properties:
      metadata: {namespace: "${ns}", labels: "${labels}"}
      data: {user: YWRtaW4=}
      stringData: {password: {"fn::secret": not-a-real-password}}
  reader:
    type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
    properties:
      metadata: {labels: "${labels}"}
      rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]

  # Plain objects, with inputs that the server spells otherwise.
  account:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {name: web, namespace: "${ns}", labels: "${labels}", annotations: {}}
      automountServiceAccountToken: false
  binding:
    type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
    properties:
      metadata: {name: web, namespace: "${ns}", labels: "${labels}"}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "${reader.metadata.name}"}
      subjects: [{kind: ServiceAccount, apiGroup: "", name: "${account.metadata.name}", namespace: "${ns}"}]
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: web, namespace: "${ns}", labels: "${labels}"}
      spec:
        paused: false
        selector: {matchLabels: {app: web}}
        strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
        template:
          metadata: {labels: {app: web}}
          spec:
            serviceAccountName: ${account.metadata.name}
            hostNetwork: false
            containers:
              - name: app
                image: example.test/app:ready-[[.Revision]]
                args: []
                ports: [{containerPort: 8080}]
                resources: {requests: {cpu: "0.5", memory: 1024Mi}}
                envFrom: [{configMapRef: {name: "${settings.metadata.name}"}}, {secretRef: {name: "${password.metadata.name}"}}]
                env:
                  - {name: EMPTY, value: ""}
                  - {name: TOKEN, value: {"fn::secret": not-a-real-token}}
                  - {name: [[.Passing]], value: "yes"}
  service:
    type: kubernetes:core/v1:Service
    properties:
      metadata: {name: web, namespace: "${ns}", labels: "${labels}"}
      spec:
        clusterIP: None
        selector: ${web.spec.selector.matchLabels}
        ports: [{name: http, port: 80, targetPort: 8080}, {name: [[.Passing]], port: 900[[.Revision]]}]
  database:
    type: kubernetes:apps/v1:StatefulSet
    properties:
      metadata: {name: database, namespace: "${ns}", labels: "${labels}", annotations: {pulumi.com/skipAwait: "true"}}
      spec:
        replicas: 0
        serviceName: database
        selector: {matchLabels: {app: database}}
        template:
          metadata: {labels: {app: database}}
          spec: {containers: [{name: app, image: example.test/app}]}
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.5Gi}}}
  migration:
    type: kubernetes:batch/v1:Job
    properties:
      metadata: {name: migration, namespace: "${ns}", labels: "${labels}"}
      spec:
        template:
          spec: {restartPolicy: Never, containers: [{name: app, image: example.test/app}]}
  nightly:
    type: kubernetes:batch/v1:CronJob
    properties:
      metadata: {name: nightly, namespace: "${ns}", labels: "${labels}"}
      spec:
        schedule: "[[.Revision]] 3 * * *"
        suspend: true
        jobTemplate:
          spec:
            template:
              spec: {restartPolicy: Never, containers: [{name: app, image: example.test/app}]}
  claim:
    type: kubernetes:core/v1:PersistentVolumeClaim
    properties:
      metadata: {name: claim, namespace: "${ns}", labels: "${labels}", annotations: {pulumi.com/skipAwait: "true"}}
      spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  ingress:
    type: kubernetes:networking.k8s.io/v1:Ingress
    properties:
      metadata: {name: web, namespace: "${ns}", labels: "${labels}", annotations: {pulumi.com/skipAwait: "true"}}
      spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
  isolation:
    type: kubernetes:networking.k8s.io/v1:NetworkPolicy
    properties:
      metadata: {name: isolation, namespace: "${ns}", labels: "${labels}"}
      spec: {podSelector: {}, ingress: [], egress: [{}]}
  budget:
    type: kubernetes:policy/v1:PodDisruptionBudget
    properties:
      metadata: {name: web, namespace: "${ns}", labels: "${labels}", annotations: {pulumi.com/patchFieldManager: platform}}
      spec: {maxUnavailable: 1[[.Revision]]%, selector: {matchLabels: {app: web}}}
  definition:
    type: kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition
    properties:
      metadata: {name: widgets.[[.Name]].example.test, labels: "${labels}"}
      spec:
        group: [[.Name]].example.test
        scope: Namespaced
        preserveUnknownFields: false
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema: {type: object, description: [[.Passing]], x_kubernetes_preserve_unknown_fields: true}

  # Other ways to write.
  merged:
    type: kubernetes:apps/v1:Deployment
    options: {provider: "${clientSide}", dependsOn: ["${namespace}"]}
    properties:
      metadata: {name: merged, labels: "${labels}"}
      spec:
        replicas: 0
        selector: {matchLabels: {app: merged}}
        template:
          metadata: {labels: {app: merged}}
          spec: {containers: [{name: app, image: example.test/app, env: [{name: [[.Passing]], value: "yes"}]}]}
  generated:
    type: kubernetes:core/v1:ConfigMap
    options: {provider: "${clientSide}", dependsOn: ["${namespace}"]}
    properties:
      metadata: {generateName: generated-, labels: "${labels}"}
  mutable:
    type: kubernetes:core/v1:ConfigMap
    options: {provider: "${mutating}", dependsOn: ["${namespace}"]}
    properties:
      metadata: {name: mutable, labels: "${labels}"}
      data: {[[.Passing]]: "yes"}
  dataPatch:
    type: kubernetes:core/v1:ConfigMapPatch
    properties:
      metadata: {name: "${mutable.metadata.name}", namespace: "${ns}"}
      data: {patched: "[[.Revision]]", patch-[[.Passing]]: "yes"}
  scalePatch:
    type: kubernetes:apps/v1:DeploymentPatch
    properties:
      metadata: {name: "${web.metadata.name}", namespace: "${ns}", annotations: {pulumi.com/patchForce: "true"}}
      spec: {revisionHistoryLimit: 1[[.Revision]]}

  # Components, and a Release.
  file:
    type: kubernetes:yaml/v2:ConfigFile
    options: {dependsOn: ["${namespace}"]}
    properties: {file: ./manifest.yaml}
  group:
    type: kubernetes:yaml/v2:ConfigGroup
    options: {dependsOn: ["${definition}", "${namespace}"]}
    properties:
      resourcePrefix: ""
      yaml: |
        apiVersion: [[.Name]].example.test/v1
        kind: Widget
        metadata: {name: widget, namespace: [[.Name]], labels: [[.Labels]]}
        spec: {size: [[.Revision]], ratio: 0.5, off: false, none: [], [[.Passing]]: {nested: true}}
  directory:
    type: kubernetes:kustomize/v2:Directory
    properties: {directory: ./overlay, namespace: "${ns}", skipAwait: true}
  chart:
    type: kubernetes:helm.sh/v4:Chart
    properties:
      chart: ./chart
      namespace: ${ns}
      values: {labels: "${labels}", password: {"fn::secret": not-a-real-password}}
  release:
    type: kubernetes:helm.sh/v3:Release
    properties:
      chart: ./released
      namespace: ${ns}
      values: {labels: "${labels}", removed: null, password: {"fn::secret": not-a-real-password}}
