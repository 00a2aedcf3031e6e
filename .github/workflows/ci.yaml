# This workflow is linted, but has never been run.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  # The job does not run as root, so the lab's Kubernetes node does not start, and the operator's tests are skipped.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      REQUEEN_CACHE: /var/tmp/requeen
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: /var/tmp/requeen
          key: lab-${{ hashFiles('Cargo.lock', 'e2e/lab/**') }}
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install -y libkrb5-dev
      - run: .ci/run
      - name: Check a tag against the versions, before anything is pushed
        if: github.ref_type == 'tag'
        run: scripts/release "${GITHUB_REF_NAME#v}" localhost/requeen docs "$RUNNER_TEMP/release"

  # Needs the variable REGISTRY, such as registry.example.com/team, and the secrets REGISTRY_USER and REGISTRY_PASSWORD.
  build:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        include:
          - {runner: ubuntu-22.04, arch: amd64}
          - {runner: ubuntu-22.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    env:
      REGISTRY: ${{ vars.REGISTRY }}
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Build and push this architecture's image
        run: |
          image=$REGISTRY/requeen:${GITHUB_REF_NAME#v}-$ARCH
          CARGO_TARGET_DIR=target make image IMAGE="$image"
          docker load --input dist/requeen.tar
          docker push "$image"
      - name: Pack the binary under its three names
        run: |
          cp LICENSE target/release
          cd target/release
          ln -s requeen kubectl-requeen
          ln -s requeen kubectl_complete-requeen
          tar -czf "../../requeen-linux-$ARCH.tar.gz" LICENSE requeen kubectl-requeen kubectl_complete-requeen
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.arch }}
          path: requeen-linux-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {path: dist, pattern: binary-*, merge-multiple: true}
      # Helm uses this login too.
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Publish the image, the chart, the install manifest and the binaries
        run: |
          version=${GITHUB_REF_NAME#v} image=$REGISTRY/requeen
          scripts/release "$version" "$image" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs" dist
          docker buildx imagetools create --tag "$image:$version" "$image:$version"-{amd64,arm64}
          helm push "dist/requeen-$version.tgz" "oci://$REGISTRY/charts"
          (cd dist && sha256sum ./* >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes dist/* SHA256SUMS
