{{- /* A template, because Helm never upgrades what is in crds/. */ -}}
{{- if .Values.crds.install }}
{{ .Files.Get "files/crds.yaml" }}
{{- end }}
