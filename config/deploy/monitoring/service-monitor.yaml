apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ccmigrate
  namespace: ccmigrate
  labels:
    app.kubernetes.io/name: ccmigrate
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ccmigrate
  endpoints:
  - port: metrics
    interval: 15s
    scheme: http
