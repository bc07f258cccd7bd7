# For a cluster whose control plane runs on none of its Nodes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Deployment}
  patch: |
    - {op: remove, path: /spec/template/spec/affinity/nodeAffinity}
    - {op: replace, path: /spec/template/spec/containers/0/env/0, value: {name: CCMIGRATE_API_HOSTS}}
