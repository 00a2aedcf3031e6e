{{- define "requeen.name" -}}
{{ contains "requeen" .Release.Name | ternary .Release.Name (printf "%s-requeen" .Release.Name) }}
{{- end }}

{{- define "requeen.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- /* A values file gives a tag of digits as a float, which would print with an exponent. */ -}}
{{ .Values.image.repository }}:{{ kindIs "float64" $tag | ternary (int64 $tag) $tag }}
{{- end }}

{{- define "requeen.selector" -}}
app.kubernetes.io/name: requeen
app.kubernetes.io/component: operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "requeen.labels" -}}
{{ include "requeen.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "requeen.metadata" -}}
name: {{ include "requeen.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "requeen.labels" . | nindent 2 }}
{{- end }}

{{- /* Takes the root and a user's labels, which cannot replace ours. */ -}}
{{- define "requeen.labelsWith" -}}
{{ merge (include "requeen.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{- /* Takes the root, and the role's kind, name and namespace. */ -}}
{{- define "requeen.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "requeen.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "requeen.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
