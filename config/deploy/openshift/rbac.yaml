apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ccmigrate-scc
  namespace: ccmigrate
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [ccmigrate]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ccmigrate-scc
  namespace: ccmigrate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ccmigrate-scc}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
---
# For the cluster's Prometheus to find the pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ccmigrate-scrape
  namespace: ccmigrate
rules:
- apiGroups: [""]
  resources: [services, endpoints, pods]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ccmigrate-scrape
  namespace: ccmigrate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ccmigrate-scrape}
subjects:
- {kind: ServiceAccount, name: prometheus-k8s, namespace: openshift-monitoring}
