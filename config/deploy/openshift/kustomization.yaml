# For OpenShift. It comes after the component monitoring, which it patches.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- scc.yaml
- rbac.yaml
patches:
- target: {kind: Namespace}
  patch: |
    - {op: add, path: /metadata/labels/openshift.io~1cluster-monitoring, value: "true"}
    # Else the cluster's default node selector could rule out the control plane.
    - {op: add, path: /metadata/annotations, value: {openshift.io/node-selector: ""}}
- target: {kind: Service}
  patch: |
    - op: add
      path: /metadata/annotations
      value: {service.beta.openshift.io/serving-cert-secret-name: ccmigrate-tls}
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/metadata/annotations, value: {openshift.io/required-scc: ccmigrate}}
    - {op: add, path: /spec/template/spec/volumes/-, value: {name: tls, secret: {secretName: ccmigrate-tls}}}
    - op: add
      path: /spec/template/spec/containers/0/volumeMounts/-
      value: {name: tls, mountPath: /etc/ccmigrate-tls, readOnly: true}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --metrics-cert-file=/etc/ccmigrate-tls/tls.crt}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --metrics-key-file=/etc/ccmigrate-tls/tls.key}
    - {op: replace, path: /spec/template/spec/containers/0/livenessProbe/httpGet/scheme, value: HTTPS}
    - {op: replace, path: /spec/template/spec/containers/0/readinessProbe/httpGet/scheme, value: HTTPS}
- target: {kind: ServiceMonitor}
  patch: |
    - {op: replace, path: /spec/endpoints/0/scheme, value: https}
    - op: add
      path: /spec/endpoints/0/tlsConfig
      value:
        caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
        serverName: ccmigrate.ccmigrate.svc
