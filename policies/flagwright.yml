# This repository's own policy, for a made-up support agent. CI replays changes/ against it, then runs expiry.
forge: github

projects:
  helpdesk:
    provider: { type: builtin }
    environments:
      staging: { live: false }
      production: {}

proposers:
  release-agent:
    identities: ["release-agent[bot]"]
    allow:
      - flags: ["helpdesk/*/*"]
        operations: ["*"]
  owners:
    code_owners: true
    allow:
      - flags: ["*/*/*"]
        operations: ["*"]

rules:
  - name: live
    when: { live: true }
    require: [impact, rollback.condition, agent.session]
    max_percentage_step: 25
  - name: permissions
    when: { kind: permission }
    approvals: 2
    or_all_owners: true
  - name: sensitive
    when: { tag: [payments] }
    high_risk: true

expiry:
  warn_before: 30d
  max_lifetime: { release: 90d, experiment: 365d }
  max_extensions: 2
  max_flow_flags: 2
