# What every sidecar needs. "flinkscaler-flink" is flinkscaler-<cluster id>: change it with FLINKSCALER_CLUSTER_ID.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flinkscaler-flink
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [flinkscaler-flink]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [flinkscaler-flink]
    verbs: [get, patch]
  # Kubernetes cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps, events]
    verbs: [create]
  # To stand aside for an HPA, or for the Flink operator's autoscaler.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments]
    resourceNames: [flink]
    verbs: [get]
  # Only for a session cluster under the operator. It shows the configuration of every session job in the namespace.
  - apiGroups: [flink.apache.org]
    resources: [flinksessionjobs]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flinkscaler-flink
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: flinkscaler-flink}
subjects:
  - {kind: ServiceAccount, name: flink}  # the JobManager's
