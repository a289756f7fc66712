/** What a person does in Unleash's own pages. Environments have the policy's names. */
export function unleashByHand({ callByHand, remote }) {
  const features = `/api/admin/projects/${remote.project}/features`;
  const inEnvironment = (name, environment = "production") =>
    `${features}/${name}/environments/${remote.environments[environment]}`;
  const addStrategy = (name, strategy, environment?) =>
    callByHand("POST", `${inEnvironment(name, environment)}/strategies`, { name: "flexibleRollout", ...strategy });
  const forEveryone = (strategies) =>
    strategies.findLast(({ constraints, segments, disabled }) => !disabled && !constraints.length && !segments?.length);
  const rulesOf = async (name) =>
    (await callByHand("GET", `${inEnvironment(name)}/strategies`)).filter(({ constraints }) => constraints.length > 0);

  async function setPercentage(name, percentage, environment) {
    const path = `${inEnvironment(name, environment)}/strategies`;
    const strategy = forEveryone(await callByHand("GET", path));
    const rollout = String(percentage);
    if (!strategy) return addStrategy(name, { parameters: { rollout } }, environment);
    return callByHand("PATCH", `${path}/${strategy.id}`, [
      { op: "replace", path: "/parameters/rollout", value: rollout },
    ]);
  }

  /** Takes `{ percentage, enabled, oddRule, tag, archived, environment }`. An odd rule is one that the model cannot hold, on any text given. */
  async function editByHand(name, { percentage, enabled, oddRule, tag, archived, environment }: any) {
    if (percentage !== undefined) await setPercentage(name, percentage, environment);
    const values = [oddRule === true ? "+beta" : oddRule];
    const odd = { title: "odd", constraints: [{ contextName: "email", operator: "STR_CONTAINS", values }] };
    if (oddRule) await addStrategy(name, odd, environment);
    if (enabled !== undefined)
      await callByHand("POST", `${inEnvironment(name, environment)}/${enabled ? "on" : "off"}`);
    if (tag) await callByHand("POST", `/api/admin/features/${name}/tags`, { type: "simple", value: tag });
    if (archived) await callByHand("DELETE", `${features}/${name}`);
  }

  return {
    editByHand,
    addStrategy,
    /** Creates a boolean flag, on at 100% unless `state`, which is as for `editByHand`, says otherwise. */
    async createByHand(name, state = {}) {
      await callByHand("POST", features, { name, type: "release" });
      await editByHand(name, { enabled: true, percentage: 100, ...state });
    },
    async deleteByHand(name) {
      await editByHand(name, { archived: true });
      await callByHand("DELETE", `/api/admin/archive/${name}`);
    },
    /** Removes the first rule. */
    async removeRuleByHand(name) {
      const [{ id }] = await rulesOf(name);
      await callByHand("DELETE", `${inEnvironment(name)}/strategies/${id}`);
    },
    /** Swaps the first two rules. */
    async swapRulesByHand(name) {
      const [one, other] = await rulesOf(name);
      await callByHand("POST", `${inEnvironment(name)}/strategies/set-sort-order`, [
        { id: one.id, sortOrder: other.sortOrder },
        { id: other.id, sortOrder: one.sortOrder },
      ]);
    },
    /** Creates or replaces a segment of those whose `plan` is one of `plans`. */
    async editSegmentByHand(name, plans) {
      const { segments } = await callByHand("GET", "/api/admin/segments");
      const id = segments.find((segment) => segment.name === name)?.id;
      const body = {
        name,
        project: remote.project,
        constraints: [{ contextName: "plan", operator: "IN", values: plans }],
      };
      await (id
        ? callByHand("PUT", `/api/admin/segments/${id}`, body)
        : callByHand("POST", "/api/admin/segments", body));
    },
    /** What the service holds, without the adapter: `{ enabled, percentage }`. */
    async peek(name, environment = "production") {
      const { environments } = await callByHand("GET", `${features}/${name}`);
      const { enabled, strategies } = environments.find((each) => each.name === remote.environments[environment]);
      return { enabled, percentage: Number(forEveryone(strategies)?.parameters.rollout ?? 0) };
    },
  };
}
