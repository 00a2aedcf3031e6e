# The operator, from a copy of this repository.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: requeen, namespace: flux-system}
spec:
  url: https://git.example.com/platform/requeen.git
  ref: {tag: v0.1.0}
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: requeen, namespace: flux-system}
spec:
  releaseName: requeen
  targetNamespace: requeen
  install: {createNamespace: true}
  interval: 10m
  driftDetection: {mode: enabled}
  chart:
    spec:
      chart: charts/requeen
      sourceRef: {kind: GitRepository, name: requeen}
  values:
    image: {repository: registry.example.com/requeen}
    replicas: 2
    podDisruptionBudget: {enabled: true}
