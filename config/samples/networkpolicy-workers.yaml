# For a namespace that denies traffic by default. Narrow the egress to your sites and DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: requeen-workers}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: requeen, app.kubernetes.io/component: worker}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8080}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: requeen}
          podSelector:
            matchLabels: {app.kubernetes.io/name: requeen, app.kubernetes.io/component: operator}
  egress: [{}]
