{{- define "shop.env" -}}
- name: DATABASE_URL
  value: {{ printf "postgres://shop:%s@db/shop" .Values.password | quote }}
{{- end }}
