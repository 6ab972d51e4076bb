apiVersion: v1
kind: Namespace
metadata:
  name: twiceshy-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
