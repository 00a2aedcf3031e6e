# The image of the operator and of its workers.
image:
  repository: localhost/requeen
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

crds:
  # Installs and upgrades the CRDs. They stay after an uninstall. Only one release in a cluster may set this.
  install: true

# The namespaces to watch, each with a Role in place of the ClusterRole. They must exist. Default: all.
namespaces: []

# Adds our resources to the built-in roles view, edit and admin. Not with `namespaces`.
userRoles: true

# One replica acts, and the others stand by.
replicas: 1

# A filter such as info, debug or requeen=debug.
logLevel: info

# For the operator's pods. A worker's settings are in its resource's spec.pod.
imagePullSecrets: []
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 256Mi}
nodeSelector: {}
tolerations: []
affinity: {}
# Default: on different nodes, where that is possible.
topologySpreadConstraints: []
priorityClassName: ""
podLabels: {}
podAnnotations: {}

podDisruptionBudget:
  # Lets a drain take one replica at a time.
  enabled: false

networkPolicy:
  # Confines the operator to the API server and its workers.
  enabled: false
  # The peers that may scrape it. Default: all.
  from: []
  apiServerPorts: [443, 6443]

# These two need the Prometheus Operator. `labels` are those by which it selects them.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
  # Where the alerts' page of the manual is served.
  runbookUrl: docs/alerts.md

dashboard:
  # A ConfigMap for Grafana's sidecar.
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}
