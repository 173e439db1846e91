apiVersion: v1
kind: ConfigMap
metadata:
  name: file
data:
  greeting: hello
