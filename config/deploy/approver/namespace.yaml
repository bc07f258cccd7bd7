apiVersion: v1
kind: Namespace
metadata:
  name: ccmigrate
  labels:
    # The host's network is all that the pod needs beyond the restricted level.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
