apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}, labels: {{ toJson .Values.labels }}}
spec:
  selector: {matchLabels: {app: released}}
  template:
    metadata: {labels: {app: released}}
    spec: {containers: [{name: app, image: example.test/app, resources: {requests: {cpu: 0.5}}}]}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}, labels: {{ toJson .Values.labels }}}
stringData: {password: {{ .Values.password }}, removed: {{ default "gone" .Values.removed }}}
