apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ccmigrate-migration
rules:
# The migration. It is created when someone turns the gate on by hand.
- apiGroups: [ccmigrate.io]
  resources: [cloudmigrations]
  verbs: [create]
- apiGroups: [ccmigrate.io]
  resources: [cloudmigrations]
  resourceNames: [cluster]
  verbs: [list, watch, patch]
- apiGroups: [ccmigrate.io]
  resources: [cloudmigrations/status]
  resourceNames: [cluster]
  verbs: [patch]
# The switch: pause the pools, turn the gate on, release Nodes.
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools]
  verbs: [list, watch, patch]
- apiGroups: [config.openshift.io]
  resources: [featuregates]
  resourceNames: [cluster]
  verbs: [list, watch, patch]
- apiGroups: [""]
  resources: [nodes]
  verbs: [patch]
# The handover, and the gates.
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigs]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [clusterversions]
  resourceNames: [version]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  verbs: [list, watch]
- apiGroups: [operator.openshift.io]
  resources: [kubecontrollermanagers]
  resourceNames: [cluster]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [cloud-controller-manager]
  verbs: [list, watch]
# What to probe, and the CAs to trust it by.
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, httproutes]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [default-ingress-cert, oauth-serving-cert]
  verbs: [list, watch]
# Whether the CA that joining nodes are given is stale.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-info]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kube-root-ca.crt, kube-apiserver-server-ca]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ccmigrate-migration
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ccmigrate-migration}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
---
# The operator runs the same preflight.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ccmigrate-check
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ccmigrate-check}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ccmigrate-baseline
  namespace: kube-system
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [ccmigrate-baseline]
  verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ccmigrate-baseline
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ccmigrate-baseline}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
---
# The Kubernetes driver: it reads the managers' flags and Leases, and drains nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ccmigrate-kubernetes
rules:
- apiGroups: [""]
  resources: [persistentvolumes, pods]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kubeadm-config]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ccmigrate-kubernetes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ccmigrate-kubernetes}
subjects:
- {kind: ServiceAccount, name: ccmigrate, namespace: ccmigrate}
