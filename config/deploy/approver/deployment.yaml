apiVersion: apps/v1
kind: Deployment
metadata:
  name: ccmigrate
  namespace: ccmigrate
  labels:
    app.kubernetes.io/name: ccmigrate
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: ccmigrate
  strategy:
    type: RollingUpdate
    # A further pod might find no node that has its port free.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ccmigrate
    spec:
      serviceAccountName: ccmigrate
      priorityClassName: system-cluster-critical
      # A bad switch can take down the pod network, and the cluster's DNS with it.
      hostNetwork: true
      dnsPolicy: Default
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
            - matchExpressions: [{key: node-role.kubernetes.io/master, operator: Exists}]
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app.kubernetes.io/name: ccmigrate
      # Not the taint of a cordon: a drained replica would come straight back.
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      - {key: node-role.kubernetes.io/master, operator: Exists}
      - {key: CriticalAddonsOnly, operator: Exists}
      - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
      - {key: node.kubernetes.io/not-ready, operator: Exists}
      - {key: node.kubernetes.io/network-unavailable, operator: Exists}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 120}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: ccmigrate
        image: ccmigrate
        # Overlays replace the second argument, and the first variable, by position.
        args:
        - run
        - --components=approver
        - --config=/etc/ccmigrate/config.yaml
        env:
        # The node's own API server is asked first, which needs neither DNS nor kube-proxy.
        - name: CCMIGRATE_API_HOSTS
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: status.hostIP}
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        ports:
        - {name: metrics, containerPort: 9577, hostPort: 9577, protocol: TCP}
        # The probes use loopback, since a CCM can give the node a wrong address.
        livenessProbe:
          httpGet: {host: 127.0.0.1, port: metrics, path: /healthz, scheme: HTTP}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {host: 127.0.0.1, port: metrics, path: /readyz, scheme: HTTP}
          timeoutSeconds: 5
          periodSeconds: 5
        # No limits: memory grows with the cluster, and a throttled probe looks like a dead route.
        resources:
          requests: {cpu: 10m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: settings, mountPath: /etc/ccmigrate, readOnly: true}
      volumes:
      # The administrator's own, so that no upgrade overwrites it.
      - name: settings
        configMap: {name: ccmigrate, optional: true}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ccmigrate
  namespace: ccmigrate
spec:
  # Unlike minAvailable, this lets the node of a single replica be drained.
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: ccmigrate
---
apiVersion: v1
kind: Service
metadata:
  name: ccmigrate
  namespace: ccmigrate
  labels:
    app.kubernetes.io/name: ccmigrate
spec:
  selector:
    app.kubernetes.io/name: ccmigrate
  ports:
  - {name: metrics, port: 9577, targetPort: metrics, protocol: TCP}
