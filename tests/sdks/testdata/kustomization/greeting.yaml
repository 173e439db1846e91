apiVersion: v1
kind: ConfigMap
metadata:
  name: directory
data:
  greeting: hello
