apiVersion: v1
kind: Service
metadata: {{- include "requeen.metadata" . | nindent 2 }}
spec:
  # Each replica is scraped by itself.
  clusterIP: None
  selector: {{- include "requeen.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics, protocol: TCP}
