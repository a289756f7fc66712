export const WORKFLOW_PATH = ".github/workflows/flagwright.yml";
export const ACTION_FOLDER = ".github/actions/flagwright";
export const CHECK_NAME = "flagwright check";
export const READ_ENVIRONMENT = "flagwright-read";
export const WRITE_ENVIRONMENT = "flagwright-write";
export const LEDGER_KEY = "FLAGWRIGHT_LEDGER_KEY";
export const DEPLOY_KEY = "FLAGWRIGHT_LEDGER_DEPLOY_KEY";
export const TEAMS_TOKEN = "FLAGWRIGHT_TEAMS_TOKEN";
export const EVENTS = ["pull_request_target", "merge_group", "push", "schedule", "workflow_dispatch"];

const expression = (text: string) => `\${{ ${text} }}`;
const secret = (name: string) => expression(`secrets.${name}`);
const variables = (names: string[]) => names.map((name) => `          ${name}: ${secret(name)}`).join("\n");

const CHECKOUT = `      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          sparse-checkout: ${ACTION_FOLDER}`;

/** `tokens` are the variables that hold the providers' credentials. */
export function workflowTemplate(defaultBranch: string, tokens: Record<"read" | "write", string[]>): string {
  const branches = `[${JSON.stringify(defaultBranch)}]`;
  return `name: Flagwright

# pull_request_target is safe here: only the default branch is checked out, and a pull request's files are read as data.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    branches: ${branches}
    types: [opened, synchronize, reopened, edited, ready_for_review, closed]
  merge_group:
  push:
    branches: ${branches}
    paths: ["changes/**", "policies/**", ".github/**"]
  schedule:
    - cron: "23 */6 * * *"
  workflow_dispatch:

permissions: {}

# There is no concurrency group: runs may overlap safely, and a switch-off must not queue behind another run.
jobs:
  check:
    name: ${CHECK_NAME}
    if: github.event_name == 'merge_group' || (github.event_name == 'pull_request_target' && github.event.action != 'closed')
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # A merge queue's branch is not the default branch, so it gets no secret.
    environment: ${expression(`github.event_name == 'pull_request_target' && '${READ_ENVIRONMENT}' || ''`)}
    permissions:
      contents: read
      pull-requests: write # the approval card
    steps:
${CHECKOUT}
      - uses: ./${ACTION_FOLDER}
        with:
          command: check
          teams-token: ${secret(TEAMS_TOKEN)}
        env:
${variables(tokens.read)}

  # Events only wake this job. Each run drains all that is pending, and records what a check refused.
  apply:
    name: flagwright apply
    needs: check
    if: ${expression("!cancelled() && github.event_name != 'merge_group' && needs.check.result != 'success'")}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: ${WRITE_ENVIRONMENT}
    permissions:
      contents: write # the ledger branch, where there is no deploy key
      pull-requests: write # the result comment
    steps:
${CHECKOUT}
      - uses: ./${ACTION_FOLDER}
        with:
          command: apply
          ledger-key: ${secret(LEDGER_KEY)}
          ledger-deploy-key: ${secret(DEPLOY_KEY)}
          teams-token: ${secret(TEAMS_TOKEN)}
        env:
${variables([...tokens.read, ...tokens.write])}

  upkeep:
    name: flagwright upkeep
    needs: apply
    if: ${expression("!cancelled() && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')")}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: ${WRITE_ENVIRONMENT}
    permissions:
      contents: write # the ledger branch, and the branch of a rollback that is due
      pull-requests: write # that rollback
      issues: write # the lists of drift and of expiring flags
    steps:
${CHECKOUT}
      - uses: ./${ACTION_FOLDER}
        with:
          command: drift
          ledger-key: ${secret(LEDGER_KEY)}
          ledger-deploy-key: ${secret(DEPLOY_KEY)}
        env:
${variables(tokens.read)}
      - uses: ./${ACTION_FOLDER}
        if: ${expression("!cancelled()")}
        with:
          command: expiry
          remind: true
          teams-token: ${secret(TEAMS_TOKEN)}
        env:
${variables(tokens.read)}
`;
}
