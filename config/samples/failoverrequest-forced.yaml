# East is lost. What it took after the policy's status.completeAsOf will not be at west.
apiVersion: requeen.dev/v1alpha1
kind: FailoverRequest
metadata: {name: sales-outage-1}
spec:
  policy: sales
  promote: west
  mode: Forced
  acceptDataLoss: true
  # The policy's status.epoch.
  expectedEpoch: 1
