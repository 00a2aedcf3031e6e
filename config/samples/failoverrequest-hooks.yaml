# Stops the Deployment `etl` before the drain, and starts it again after a roll-back.
apiVersion: requeen.dev/v1alpha1
kind: FailoverRequest
metadata: {name: sales-to-west-2}
spec:
  policy: sales
  promote: west
  expectedEpoch: 1
  pod: {serviceAccountName: may-scale-etl}
  # `scale` returns before the pods have ended.
  quietPeriod: 45s
  hooks:
    fence: {image: "registry.example.com/kubectl:1.33", args: [scale, deployment/etl, --replicas=0]}
    unfence: {image: "registry.example.com/kubectl:1.33", args: [scale, deployment/etl, --replicas=3]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: may-scale-etl}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: may-scale-etl}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [etl], verbs: [get]}
  - {apiGroups: [apps], resources: [deployments/scale], resourceNames: [etl], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: may-scale-etl}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: may-scale-etl}
subjects: [{kind: ServiceAccount, name: may-scale-etl}]
