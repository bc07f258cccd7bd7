# Probes trust the CA bundle that the Proxy object names, and it can have any name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ccmigrate-trust
  namespace: openshift-config
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ccmigrate-trust
  namespace: openshift-config
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ccmigrate-trust}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
---
# To see whether the CA that new nodes are given has gone stale.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ccmigrate-bootstrap-ca
  namespace: openshift-machine-config-operator
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [node-bootstrapper-token]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ccmigrate-bootstrap-ca
  namespace: openshift-machine-config-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ccmigrate-bootstrap-ca}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
