# A drill: stops when west could be promoted. Then set `abort: true`, or `hold: false` to go on.
apiVersion: requeen.dev/v1alpha1
kind: FailoverRequest
metadata: {name: sales-drill-1}
spec:
  policy: sales
  promote: west
  expectedEpoch: 1
  hold: true
  transactionGracePeriod: 1m
