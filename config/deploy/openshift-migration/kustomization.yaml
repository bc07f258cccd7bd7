# For OpenShift, unless the operator runs approval alone.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- rbac.yaml
patches:
# OpenShift drains its own nodes.
- target: {kind: ClusterRole, name: ccmigrate-kubernetes}
  patch: |
    - {op: remove, path: /rules}
