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
    description: Reads the repository and posts comments. For apply and drift it also pushes the ledger, unless ledger-token is given.
    default: ${{ github.token }}
  ledger-key:
    description: For apply and drift. The private key that signs the ledger.
  ledger-token:
    description: For apply and drift. Pushes the ledger, where a ruleset lets only this credential do so.
  teams-token:
    description: Reads the members of teams in CODEOWNERS, which a workflow's own token cannot. Not needed if the policy lists them.
  bot-login:
    description: The login that token acts as, if it is not the workflow's own.
    default: github-actions[bot]
  pull-request:
    description: For check. The pull request's number, if the event has none.
  repository:
    description: For expiry in an application's CI. The flags repository, as owner/name.
  flags:
    description: For expiry. Patterns of the flags to look at, separated by spaces. All by default.
outputs:
  outcome:
    description: passed, refused, or unknown when Flagwright could not tell.
  result:
    description: What the same command prints with --json.
runs:
  using: node24
  main: dist/action/main.mjs
