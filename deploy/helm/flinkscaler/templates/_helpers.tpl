{{- define "flinkscaler.name" -}}
{{ .Release.Name | trunc 51 | trimSuffix "-" }}-flinkscaler
{{- end }}

{{- define "flinkscaler.clusterID" -}}
{{ .Values.clusterID | default .Release.Name }}
{{- end }}

{{/* The Lease and the state ConfigMap, which flinkscaler makes itself. */}}
{{- define "flinkscaler.objects" -}}
flinkscaler-{{ include "flinkscaler.clusterID" . }}
{{- end }}

{{- define "flinkscaler.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "flinkscaler.name" .) }}
{{- end }}

{{- define "flinkscaler.selector" -}}
app.kubernetes.io/name: flinkscaler
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "flinkscaler.metadata" -}}
name: {{ include "flinkscaler.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "flinkscaler.selector" . | nindent 2 }}
{{- end }}
