name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions: {}

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with:
          node-version: 26
          package-manager-cache: false
      - name: Fetch the API descriptions
        working-directory: ${{ runner.temp }}
        run: |
          mkdir specs
          tar -xzOf "$(npm pack --silent @octokit/openapi@24.0.0)" package/generated/api.github.com.json > specs/github-rest.json
          fetch() { curl --fail --silent --show-error --location --output "specs/$1" "https://raw.githubusercontent.com/$2"; }
          fetch launchdarkly-rest.json launchdarkly/ldcli/72f321c/ld-openapi.json
          fetch flagd-flags.json open-feature/flagd-schemas/741a7f8/json/flags.json
          fetch flagd-targeting.json open-feature/flagd-schemas/741a7f8/json/targeting.json
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
      - name: Run every check
        run: sudo env "PATH=$PATH:$RUNNER_TEMP/mamba/bin" "FLAGWRIGHT_SPECS=$RUNNER_TEMP/specs" .ci/run
