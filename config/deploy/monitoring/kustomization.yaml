# For a cluster with the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- service-monitor.yaml
- alerts.yaml
configMapGenerator:
- name: ccmigrate-dashboard
  namespace: ccmigrate
  files: [ccmigrate.json]
  options:
    disableNameSuffixHash: true
    # Grafana's sidecar loads ConfigMaps with this label.
    labels: {grafana_dashboard: "1"}
