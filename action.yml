name: Flagwright
description: Check and apply feature-flag changes that arrive as pull requests, and keep a signed ledger of them.
branding:
  icon: flag
  color: green
inputs:
  command:
    description: One of check, apply, expiry or drift.
    required: true
  token:
    description: Reads the repository and posts comments. It also pushes the ledger, unless another credential is given for that.
    default: ${{ github.token }}
  ledger-key:
    description: For apply and drift. The private key that signs the ledger.
  ledger-deploy-key:
    description: For apply and drift. A deploy key that pushes the ledger, where a ruleset lets nothing else do so.
  ledger-token:
    description: For apply and drift. A GitHub App's token, in place of the deploy key.
  teams-token:
    description: Reads the members of teams in CODEOWNERS, which a workflow's own token cannot. Not needed if the policy lists them.
  bot-login:
    description: The login that token acts as, if it is not the workflow's own.
    default: github-actions[bot]
  pull-request:
    description: For check. The pull request's number, if the event has none.
  retry-seconds:
    description: For apply. How long to keep trying a change that is pending, as when GitHub lags or another run is writing it.
    default: "45"
  repository:
    description: For expiry in an application's CI. The flags repository, as owner/name.
  flags:
    description: For expiry. Patterns of the flags to look at, separated by spaces. All by default.
  remind:
    description: For expiry on the schedule. Opens the rollbacks that are due, and keeps one issue up to date.
    default: "false"
outputs:
  outcome:
    description: passed, refused, or unknown when Flagwright could not tell.
  result:
    description: What the same command prints with --json.
runs:
  using: node24
  main: dist/action/main.mjs
