apiVersion: v1
kind: Namespace
metadata:
  name: requeen
  labels: {pod-security.kubernetes.io/enforce: restricted}
