export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

export const AGENT = "release-agent[bot]";
/** May only switch `alpha`, and roll that back. */
export const JUNIOR = "junior-agent[bot]";
export const OUTSIDER = "stranger";
export const PEOPLE = ["maria", "tom", "ana", "sam", "guest"];
export const OPS_TEAM = ["maria", "ana"];
export const MAX_STEP = 50;
export const MAX_SET = 2;

export const [PRODUCTION, STAGING, OUTSIDE] = ["storefront/production", "storefront/staging", "outside/production"];
export const SEGMENT = `${PRODUCTION}/_segments/staff`;
export const FREE_PLAN = { attribute: "plan", op: "in", values: ["free"] };

/** `guest` owns too, but has no write access. */
export const codeownersWith = (second: string) => `* @maria @${second} @guest\n/changes/outside/ @acme/ops\n`;

export function policyOfCast(policy: any) {
  policy.proposers.junior = {
    identities: [JUNIOR],
    allow: [{ flags: ["*/*/alpha"], operations: ["set_boolean_flag", "rollback_boolean_flag"] }],
  };
  policy.rules = [
    {
      when: { live: true },
      require: ["impact", "agent.session"],
      max_percentage_step: MAX_STEP,
      max_changes_per_pull_request: MAX_SET,
    },
    { when: { live: false }, approvals: 0 },
    { when: { kind: "permission" }, approvals: 2 },
    { when: { tag: "payments", switch_off: false }, approvers: ["ana"] },
    { when: { flag: "pay", operation: "set_flag_value" }, deny: true },
  ];
}

export const SERVED = { enabled: true, variant: "a", fallback: "off", percentage: 20 };
export const UNTARGETED = { exclude: [], prerequisites: [], allowlist: [], rules: [] };
export const RELEASE = { kind: "release", owner: "@acme/web", expires_at: "2030-01-01" };
export const KILL_SWITCH = {
  kind: "operational",
  owner: "@acme/web",
  binding: "kill_switch",
  tools: ["refund"],
  tags: ["payments"],
};

/** The pull requests that every history starts with: targets, and what is requested of each. */
export const OPENING: Record<string, object>[] = [
  { [SEGMENT]: { conditions: [FREE_PLAN] }, [`${PRODUCTION}/alpha`]: { ...RELEASE, ...SERVED } },
  {
    [`${PRODUCTION}/beta`]: {
      ...RELEASE,
      ...SERVED,
      prerequisites: ["alpha"],
      allowlist: [{ op: "in_segment", segment: "staff" }],
    },
    [`${PRODUCTION}/gate`]: { kind: "permission", owner: "@acme/web", ...SERVED },
    [`${STAGING}/alpha`]: { ...RELEASE, ...SERVED, percentage: 100 },
  },
  { [`${PRODUCTION}/pay`]: { ...KILL_SWITCH, ...SERVED }, [`${OUTSIDE}/pay`]: { ...KILL_SWITCH, ...SERVED } },
];

/** The provider has this one from the start, and nobody has adopted it. */
export const BY_HAND = `${OUTSIDE}/alpha`;

export const isOutside = (key: string) => key.startsWith(OUTSIDE);
export const isLive = (key: string) => !key.startsWith(STAGING);

export function keyIn({ flag, segment }: any) {
  const { project, environment, name } = flag ?? segment;
  return `${project}/${environment}/${segment ? "_segments/" : ""}${name}`;
}
