export interface PolicyChoices {
  forge: "github" | "git";
  project: string;
  provider: string;
  url?: string;
  agents: string[];
  allowSelf: boolean;
  teams: [team: string, members: string[]][];
}

export function policyTemplate({ forge, project, provider, url, agents, allowSelf, teams }: PolicyChoices): string {
  const quoted = JSON.stringify;
  const list = (items: string[]) => `[${items.map((item) => quoted(item)).join(", ")}]`;
  const members = teams.map(([team, logins]) => `  ${team}: ${list(logins)}\n`).join("");
  const teamsSection =
    members &&
    `# A workflow's token cannot read teams. flagwright doctor compares this with GitHub.\nteams:\n${members}\n`;
  return `# yaml-language-server: $schema=schemas/policy.schema.json
# Whatever this file does not allow is refused.
forge: ${forge}

projects:
  ${/^[a-z][\w-]{5,}$/i.test(project) ? project : quoted(project)}:
    provider: { type: ${provider}${url === undefined ? "" : `, url: ${quoted(url)}`} }
    environments:
      ${provider === "unleash" ? "development" : provider === "launchdarkly" ? "test" : "staging"}: { live: false }
      production: {}

proposers:
  agent:
    identities: ${list(agents)}
    allow:
      - flags: ["${project}/*/*"]
        operations: ["*"]
  owners:
    code_owners: true # each for what they own
    allow:
      - flags: ["*/*/*"]
        operations: ["*"]

# A switch-off is excused paperwork and step limits, but never approval.
rules:
  - name: live
    when: { live: true }
    approvals: 1
    max_changes_per_pull_request: 1
    require: [impact, rollback, rollback.condition, agent.session]
    # max_percentage_step: 25
  - name: permissions
    when: { kind: permission }
    approvals: 2
    or_all_owners: true # one is enough where there is only one
  - name: sensitive
    when: { tag: [payments, auth, data_retention] }
    high_risk: true

${teamsSection}approval:
  allow_self: ${allowSelf}

expiry:
  warn_before: 14d
  max_lifetime: { release: 90d, experiment: 90d }
  max_extensions: 2
  conversation_lifetime: 24h
  max_flow_flags: 2

revoked: { proposers: [], sessions: [], requests: [] }
`;
}
