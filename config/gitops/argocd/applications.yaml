# The operator from a copy of this repository, and your resources from your own. Either may arrive first.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: requeen, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/requeen.git
    targetRevision: v0.1.0
    path: charts/requeen
    helm:
      valuesObject:
        image: {repository: registry.example.com/requeen}
        replicas: 2
        podDisruptionBudget: {enabled: true}
  destination: {name: in-cluster, namespace: requeen}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
# Give its resources no sync waves: a forced failover is needed just when the policy is degraded.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: standby, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/data/standby.git
    targetRevision: main
    path: .
  destination: {name: in-cluster, namespace: data}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, SkipDryRunOnMissingResource=true]
    retry:
      limit: 10
      backoff: {duration: 10s, factor: 2, maxDuration: 1m}
