apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: [[.Name]]
  creationTimestamp: null
  labels: [[.Labels]]
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {creationTimestamp: null, labels: {app: agent}, annotations: null}
    spec:
      nodeSelector: {}
      containers:
        - name: app
          image: example.test/app
          securityContext: {}
          resources: {limits: {cpu: 1, memory: 1e8}}
---
apiVersion: v1
kind: List
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: [[.Name]]-agent, namespace: [[.Name]], labels: [[.Labels]]}
    rules: [{nonResourceURLs: [/healthz], verbs: [get]}]
  - apiVersion: v1
    kind: Secret
    metadata: {name: listed, namespace: [[.Name]], labels: [[.Labels]]}
    stringData: {key: plain}
