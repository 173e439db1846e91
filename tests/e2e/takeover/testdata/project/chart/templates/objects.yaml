apiVersion: [[.Name]].example.test/v1
kind: Gadget
metadata: {name: {{ .Release.Name }}, labels: {{ toJson .Values.labels }}}
spec: {managedBy: {{ .Release.Service }}, revision: {{ .Release.Revision }}, cluster: {{ .Capabilities.KubeVersion.Major }}}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson .Values.labels }}
  annotations: {helm.sh/resource-policy: keep}
data: {password: {{ b64enc .Values.password }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, labels: {{ toJson .Values.labels }}}
data:
  last: |
    a block that ends its document
