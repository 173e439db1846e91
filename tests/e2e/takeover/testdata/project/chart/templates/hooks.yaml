{{- range list "pre-install" "post-install" "post-upgrade" "pre-delete" "post-delete" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-{{ . }}
  labels: {hook: {{ . }}}
  annotations: {helm.sh/hook: {{ . }}}
{{- end }}
