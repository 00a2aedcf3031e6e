{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "requeen.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "requeen.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8080, protocol: TCP}]
      {{- with .Values.networkPolicy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    # No selector can name the API server, and some clusters give it a DNS name.
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - {port: {{ . }}, protocol: TCP}
        {{- end }}
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    - ports: [{port: 8080, protocol: TCP}]
      to:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/name: requeen, app.kubernetes.io/component: worker}
{{- end }}
