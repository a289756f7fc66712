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
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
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
