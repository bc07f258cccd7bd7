# The API server checks rights before it looks for a kind. So the rules for OpenShift's kinds stand
# on every cluster: without them the operator could not tell a missing API from a forbidden one.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ccmigrate
  namespace: ccmigrate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ccmigrate-approver
rules:
# Approval. A denial needs the same rights.
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests]
  verbs: [get, list, watch]
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests/approval]
  verbs: [update]
- apiGroups: [certificates.k8s.io]
  resources: [signers]
  resourceNames: [kubernetes.io/kubelet-serving, kubernetes.io/kube-apiserver-client-kubelet]
  verbs: [approve]
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
- apiGroups: [machine.openshift.io, cluster.x-k8s.io]
  resources: [machines]
  verbs: [list, watch]
# The API server's own addresses, which no kubelet may claim.
- apiGroups: [""]
  resources: [services]
  resourceNames: [kubernetes]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [infrastructures]
  resourceNames: [cluster]
  verbs: [list, watch]
# Renewal by a kubelet's present certificate.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [csr-controller-ca]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [networks]
  resourceNames: [cluster]
  verbs: [list, watch]
- apiGroups: [network.openshift.io]
  resources: [hostsubnets]
  verbs: [list, watch]
- apiGroups: [k8s.ovn.org]
  resources: [egressips]
  verbs: [list, watch]
# Linking.
- apiGroups: [machine.openshift.io, cluster.x-k8s.io]
  resources: [machines/status]
  verbs: [patch]
# OpenShift's proxy.
- apiGroups: [config.openshift.io]
  resources: [proxies]
  resourceNames: [cluster]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [trusted-ca-bundle]
  verbs: [list, watch]
# To see a missing API arrive.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
# Its own Events and status.
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  verbs: [create]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  resourceNames: [ccmigrate]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators/status]
  resourceNames: [ccmigrate]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ccmigrate-approver
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ccmigrate-approver}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ccmigrate-leader
  namespace: kube-system
rules:
# RBAC cannot limit a creation to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [ccmigrate]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ccmigrate-leader
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ccmigrate-leader}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
