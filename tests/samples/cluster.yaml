# Made up, in the form of `oc get clusterversion,infrastructure,featuregate,mcp,nodes,machines -A -o yaml`.
# worker-0 has a second network that its Machine does not list.
apiVersion: v1
kind: List
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata:
    name: version
  status:
    desired:
      version: 4.11.58
    history:
    - state: Completed
- apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata:
    name: cluster
  status:
    platformStatus:
      type: OpenStack
- apiVersion: config.openshift.io/v1
  kind: FeatureGate
  metadata:
    name: cluster
  spec: {}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    name: worker
  spec:
    paused: true
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2023-01-10T09:00:00Z"
    name: worker-0
  spec:
    providerID: openstack:///0b7c2a52-64f5-4c3e-9f1d-5a0e8c1d7e21
  status:
    addresses:
    - address: 192.0.2.11
      type: InternalIP
    - address: worker-0
      type: Hostname
    conditions:
    - lastHeartbeatTime: "2023-03-01T12:00:00Z"
      status: "True"
      type: Ready
    nodeInfo:
      kubeletVersion: v1.24.16
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    name: worker-0
    namespace: openshift-machine-api
  spec:
    providerSpec:
      value:
        networks:
        - filter:
            name: machines
        - filter:
            name: storage
  status:
    addresses:
    - address: 192.0.2.11
      type: InternalIP
    - address: worker-0
      type: InternalDNS
    nodeRef:
      name: worker-0
