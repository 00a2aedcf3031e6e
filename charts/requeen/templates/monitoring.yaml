{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "requeen.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "requeen.labelsWith" (list $ .labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "requeen.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # A series' namespace is its resource's, not the operator's.
      honorLabels: true
{{- end }}
{{- end }}
{{- with .Values.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "requeen.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "requeen.labelsWith" (list $ .labels) | nindent 4 }}
{{- $rules := $.Files.Get "files/alerts.yaml" | replace "docs/alerts.md" .runbookUrl }}
{{- if $.Values.namespaces }}
{{- /* Another release's leader must not stand in for this one's. */}}
{{- $rules = replace "requeen_operator_leader" (printf "requeen_operator_leader{namespace=%q}" $.Release.Namespace) $rules }}
{{- end }}
spec: {{- $rules | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "requeen.name" $ }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "requeen.labelsWith" (list $ .labels) | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  requeen.json: | {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
