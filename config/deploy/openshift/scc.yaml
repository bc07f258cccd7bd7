# The host's network and nothing else. Of the stock ones, hostnetwork allows privilege escalation
# and refuses a seccomp profile, and hostnetwork-v2 came only with 4.11.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata:
  name: ccmigrate
allowHostNetwork: true
allowHostPorts: true
allowHostDirVolumePlugin: false
allowHostIPC: false
allowHostPID: false
allowPrivilegeEscalation: false
allowPrivilegedContainer: false
readOnlyRootFilesystem: true
requiredDropCapabilities: [ALL]
runAsUser: {type: MustRunAsNonRoot}
seLinuxContext: {type: MustRunAs}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: MustRunAs}
seccompProfiles: [runtime/default]
volumes: [configMap, projected, secret]
