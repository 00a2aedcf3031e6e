# Makes `images` in an overlay change the workers' image too.
images:
  - {kind: Deployment, path: "spec/template/spec/containers[]/env[]/value"}
