# Made up: a migration that was held once, and its baseline.
apiVersion: ccmigrate.io/v1alpha1
kind: CloudMigration
metadata: {name: cluster}
spec: {mode: Step}
status:
  phase: Completed
  driver: OpenShift
  baselineTaken: "2023-03-01T12:01:00Z"
  step: 4
  passedStep: 4
  nodes: {total: 3, switched: 3}
  routes:
  - {name: console, healthy: "True", since: "2023-03-01T12:16:00Z"}
  - {name: oauth-openshift, healthy: "True", since: "2023-03-01T12:15:30Z"}
  - {name: canary, healthy: "True", since: "2023-03-01T12:00:00Z"}
  history:
  - {time: "2023-03-01T12:00:00Z", kind: Accepted, subject: gate-forfeits-upgrades, message: accepted gate-forfeits-upgrades, by: "system:admin"}
  - {time: "2023-03-01T12:00:00Z", kind: Phase, subject: Baseline, message: the preflight found no blocker}
  - {time: "2023-03-01T12:01:00Z", kind: Phase, subject: Switch, message: the baseline is recorded}
  - {time: "2023-03-01T12:02:00Z", kind: StepStarted, subject: "1", message: "step 1: turn the gate on", by: "system:admin"}
  - {time: "2023-03-01T12:02:00Z", kind: Phase, subject: Handover, message: the gate is on}
  - {time: "2023-03-01T12:07:00Z", kind: Phase, subject: Soak, message: the CCM holds its Lease}
  - {time: "2023-03-01T12:08:00Z", kind: RouteFailed, subject: console, message: "route console failed: timeout after 5s"}
  - {time: "2023-03-01T12:08:10Z", kind: RouteFailed, subject: oauth-openshift, message: "route oauth-openshift failed: EOF"}
  - {time: "2023-03-01T12:08:15Z", kind: Held, message: "route console: timeout after 5s"}
  - {time: "2023-03-01T12:15:30Z", kind: RouteRecovered, subject: oauth-openshift, message: route oauth-openshift is healthy again}
  - {time: "2023-03-01T12:16:00Z", kind: RouteRecovered, subject: console, message: route console is healthy again}
  - {time: "2023-03-01T12:17:00Z", kind: HoldEnded, message: the hold ended after 8m45s}
  - {time: "2023-03-01T12:22:00Z", kind: StepPassed, subject: "1", message: step 1 passed its gate}
  - {time: "2023-03-01T12:22:00Z", kind: Phase, subject: Nodes, message: the soak has passed}
  - {time: "2023-03-01T12:23:00Z", kind: StepStarted, subject: "2", message: "step 2: switch worker-0", by: "system:admin"}
  - {time: "2023-03-01T12:28:00Z", kind: StepPassed, subject: "2", message: step 2 passed its gate}
  - {time: "2023-03-01T12:28:30Z", kind: StepStarted, subject: "3", message: "step 3: switch worker-1", by: "system:admin"}
  - {time: "2023-03-01T12:33:00Z", kind: StepPassed, subject: "3", message: step 3 passed its gate}
  - {time: "2023-03-01T12:34:00Z", kind: StepStarted, subject: "4", message: "step 4: switch master-0", by: "system:admin"}
  - {time: "2023-03-01T12:40:00Z", kind: StepPassed, subject: "4", message: step 4 passed its gate}
  - {time: "2023-03-01T12:40:00Z", kind: Phase, subject: Completed, message: every node is switched}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ccmigrate-baseline, namespace: kube-system}
data:
  taken: "2023-03-01T12:01:00Z"
  before.json: |
    {"nodes": {"master-0": "192.0.2.10", "worker-0": "192.0.2.11", "worker-1": "192.0.2.12"},
     "loadBalancers": {"openshift-ingress/router-default": "203.0.113.10"}}
  after.json: |
    {"loadBalancers": {"openshift-ingress/router-default": "203.0.113.20"}}
  routes.json: "{}"
