let made = 0;

/** `name` is a flag of storefront/production, or `environment/name`, or `project/environment/name`. */
export function address(name: string) {
  const [project, environment, own] = [
    ...["storefront", "production"].slice(0, 3 - name.split("/").length),
    ...name.split("/"),
  ];
  return { project, environment, name: own };
}

export const keyOf = (name: string) => Object.values(address(name)).join("/");

/** An envelope with a fresh id and all the paperwork that the default policy asks for. `more` overrides any key. */
export function envelope(
  operation: string,
  name: string,
  expected: object,
  requested: object | undefined,
  more = {},
): any {
  return {
    request_id: `ffchg_${String(++made).padStart(4, "0")}`,
    operation,
    [operation === "edit_segment" ? "segment" : "flag"]: address(name),
    expected,
    requested,
    reason: "A made-up reason",
    impact: "A made-up impact",
    rollback: { condition: "Errors above 1%" },
    agent: { session: "run-1" },
    ...more,
  };
}

export const NEW_FLAG = {
  kind: "release",
  owner: "@acme/payments",
  expires_at: "2027-03-01",
  enabled: true,
  variant: true,
  fallback: false,
  percentage: 5,
};

/** As a provider serves a plain flag. */
export const SERVED_FLAG = {
  enabled: true,
  exclude: [],
  prerequisites: [],
  allowlist: [],
  rules: [],
  percentage: 5,
  variant: true,
  fallback: false,
};

export const create = (name: string, fields = {}, more = {}) =>
  envelope("create_flag", name, { revision: null }, { ...NEW_FLAG, ...fields }, more);

export const turn = (name: string, value: boolean, revision = "1", more = {}) =>
  envelope("set_boolean_flag", name, { value: !value, revision }, { value }, more);

export const rollOut = (name: string, from: number, to: number, revision = "1", more = {}) =>
  envelope("set_rollout_percentage", name, { percentage: from, revision }, { percentage: to }, more);

export const segment = (name: string, conditions: object[], more = {}) =>
  envelope("edit_segment", name, { revision: null }, { conditions }, more);

export function pathOf({ request_id, flag, segment: own }: any) {
  const { project, environment, name } = flag ?? own;
  return `changes/${project}/${environment}/${own ? "_segments/" : ""}${name}/${request_id}.json`;
}

/** Envelopes become files at their canonical paths. A map of paths to texts passes through. */
export function filesOf(given: any): Record<string, string | null> {
  const all = [given]
    .flat()
    .map((each) => ("request_id" in each ? { [pathOf(each)]: `${JSON.stringify(each, undefined, 2)}\n` } : each));
  return Object.assign({}, ...all);
}
