export const WORKFLOW_PATH = ".github/workflows/flagwright.yml";
export const ACTION_FOLDER = ".github/actions/flagwright";

const expression = (text: string) => `\${{ ${text} }}`;
const secret = (name: string) => expression(`secrets.${name}`);

const CHECKOUT = `      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
          sparse-checkout: ${ACTION_FOLDER}`;

export function workflowTemplate(defaultBranch: string): string {
  return `name: Flagwright

# pull_request_target is safe here: only the default branch is checked out, and a pull request's files are read as data.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review, closed]
  merge_group:
  push:
    branches: [${JSON.stringify(defaultBranch)}]
  schedule:
    - cron: "23 */6 * * *"
  workflow_dispatch:

permissions: {}

# There is no concurrency group: runs may overlap safely, and a switch-off must not queue behind another run.
jobs:
  check:
    name: flagwright check
    if: github.event_name == 'merge_group' || (github.event_name == 'pull_request_target' && github.event.action != 'closed')
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # A merge queue's branch is not the default branch, so it gets no secret.
    environment: ${expression("github.event_name == 'pull_request_target' && 'flagwright-read' || ''")}
    permissions:
      contents: read
      pull-requests: write # the approval card
    steps:
${CHECKOUT}
      - uses: ./${ACTION_FOLDER}
        with:
          command: check
          teams-token: ${secret("FLAGWRIGHT_TEAMS_TOKEN")}
        env:
          FLAGWRIGHT_READ_TOKEN: ${secret("FLAGWRIGHT_READ_TOKEN")}

  # Events only wake this job. Each run drains all that is pending, and records what a check refused.
  apply:
    name: flagwright apply
    needs: check
    if: ${expression("!cancelled() && github.event_name != 'merge_group' && needs.check.result != 'success'")}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: flagwright-write
    permissions:
      contents: write # the ledger branch
      pull-requests: write # the result comment
    steps:
${CHECKOUT}
      - uses: ./${ACTION_FOLDER}
        with:
          command: apply
          ledger-key: ${secret("FLAGWRIGHT_LEDGER_KEY")}
          teams-token: ${secret("FLAGWRIGHT_TEAMS_TOKEN")}
        env:
          FLAGWRIGHT_READ_TOKEN: ${secret("FLAGWRIGHT_READ_TOKEN")}
          FLAGWRIGHT_WRITE_TOKEN: ${secret("FLAGWRIGHT_WRITE_TOKEN")}

  upkeep:
    name: flagwright upkeep
    needs: apply
    if: ${expression("!cancelled() && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')")}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: flagwright-write
    permissions:
      contents: write # the ledger branch, and the branch of a rollback that is due
      pull-requests: write # that rollback
      issues: write # the lists of drift and of expiring flags
    steps:
${CHECKOUT}
      - uses: ./${ACTION_FOLDER}
        with:
          command: drift
          ledger-key: ${secret("FLAGWRIGHT_LEDGER_KEY")}
        env:
          FLAGWRIGHT_READ_TOKEN: ${secret("FLAGWRIGHT_READ_TOKEN")}
      - uses: ./${ACTION_FOLDER}
        if: ${expression("!cancelled()")}
        with:
          command: expiry
          teams-token: ${secret("FLAGWRIGHT_TEAMS_TOKEN")}
        env:
          FLAGWRIGHT_READ_TOKEN: ${secret("FLAGWRIGHT_READ_TOKEN")}
`;
}
