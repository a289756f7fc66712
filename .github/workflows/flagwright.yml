# What init writes, cut down to the built-in provider. The Action is built here, since no bundle is committed.
name: Flagwright

# pull_request_target is safe here: only the default branch is checked out and built, and a pull request's files are read as data.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    branches: [main]
    types: [opened, synchronize, reopened, edited, ready_for_review, closed]
  merge_group:
  push:
    branches: [main]
    paths: ["changes/**", "policies/**", ".github/**"]
  schedule:
    - cron: "23 */6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  check:
    name: flagwright check
    if: github.event_name == 'merge_group' || (github.event_name == 'pull_request_target' && github.event.action != 'closed')
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: ${{ github.event_name == 'pull_request_target' && 'flagwright-read' || '' }}
    permissions:
      contents: read
      pull-requests: write # the approval card
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with:
          node-version: 26
          package-manager-cache: false
      - run: npm ci --ignore-scripts && npx --no-install rolldown -c
      - uses: ./
        with:
          command: check
          teams-token: ${{ secrets.FLAGWRIGHT_TEAMS_TOKEN }}

  apply:
    name: flagwright apply
    needs: check
    if: ${{ !cancelled() && github.event_name != 'merge_group' && needs.check.result != 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: flagwright-write
    permissions:
      contents: write # the ledger branch, and the branch of a rollback that is due
      pull-requests: write # the result comment, and that rollback
      issues: write # the list of expiring flags
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with:
          node-version: 26
          package-manager-cache: false
      # Until flagwright init has begun a ledger in this copy of the repository, there is nothing to apply to.
      - id: build
        if: hashFiles('policies/ledger-keys.json') != ''
        run: npm ci --ignore-scripts && npx --no-install rolldown -c
      - if: steps.build.outcome == 'success'
        uses: ./
        with:
          command: apply
          ledger-key: ${{ secrets.FLAGWRIGHT_LEDGER_KEY }}
          ledger-deploy-key: ${{ secrets.FLAGWRIGHT_LEDGER_DEPLOY_KEY }}
          teams-token: ${{ secrets.FLAGWRIGHT_TEAMS_TOKEN }}
      - if: ${{ !cancelled() && steps.build.outcome == 'success' && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') }}
        uses: ./
        with:
          command: expiry
          remind: true
          teams-token: ${{ secrets.FLAGWRIGHT_TEAMS_TOKEN }}
