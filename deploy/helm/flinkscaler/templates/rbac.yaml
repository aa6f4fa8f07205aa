{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "flinkscaler.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $own := include "flinkscaler.objects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "flinkscaler.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $own }}]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $own }}]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps, events]
    verbs: [create]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments]
    resourceNames: [{{ include "flinkscaler.clusterID" . | quote }}]
    verbs: [get]
  - apiGroups: [flink.apache.org]
    resources: [flinksessionjobs]
    verbs: [list]
  {{- with .Values.taskManagers }}
  {{- $kind := dir . }}
  {{- $name := base . | quote }}
  {{- if eq $kind "flinkdeployment" }}
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments]
    resourceNames: [{{ $name }}]
    verbs: [get]
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments/scale]
    resourceNames: [{{ $name }}]
    verbs: [patch]
  {{- else }}
  - apiGroups: [apps]
    resources: [{{ $kind }}s/scale]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
  {{- end }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list{{ if ne $kind "statefulset" }}, patch{{ end }}]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "flinkscaler.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "flinkscaler.name" . }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "flinkscaler.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
