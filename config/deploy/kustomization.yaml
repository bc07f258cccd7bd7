# The whole operator. The folder approver/ runs approval alone; the other folders are components
# for an overlay. `ccmigrate install` builds from these files too: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- approver
- crd.yaml
- check-role.yaml
- migration-rbac.yaml
patches:
- target: {kind: Deployment}
  patch: |
    - {op: replace, path: /spec/template/spec/containers/0/args/1, value: "--components=approver,migration"}
