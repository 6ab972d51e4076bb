# Generated from the chart by `make generate`. Do not edit.
apiVersion: v1
kind: Service
metadata:
  name: twiceshy
  namespace: "twiceshy-system"
  labels: {app.kubernetes.io/name: twiceshy}
spec:
  selector: {app.kubernetes.io/name: twiceshy}
  ports:
  - {name: http, port: 8080, targetPort: http}
