apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../crds, namespace.yaml, operator.yaml]
configurations: [worker-image.yaml]
