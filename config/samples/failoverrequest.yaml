# Makes west the primary of the policy `sales`, and loses no write.
# A request runs once, so the next failover needs another name.
apiVersion: requeen.dev/v1alpha1
kind: FailoverRequest
metadata: {name: sales-to-west}
spec:
  policy: sales
  promote: west
  expectedEpoch: 1  # the policy's status.epoch; at any other the request is refused
