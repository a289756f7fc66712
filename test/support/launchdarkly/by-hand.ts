/** What a person does in LaunchDarkly's own pages. Environments have the policy's names. */
export function launchDarklyByHand({ callByHand, remote }) {
  const flags = `/api/v2/flags/${remote.project}`;
  const patch = (path, members) =>
    callByHand("PATCH", path, {
      patch: Object.entries(members).map(([at, value]) => ({ op: "add", path: at, value })),
    });

  /** Sets members of the flag's configuration in one environment, such as `fallthrough` or `rules/-`. */
  function configureByHand(name, members, environment = "production") {
    const prefixed = Object.entries(members).map(([at, value]) => [
      `/environments/${remote.environments[environment]}/${at}`,
      value,
    ]);
    return patch(`${flags}/${name}`, Object.fromEntries(prefixed));
  }

  /** Takes `{ percentage, enabled, oddRule, tag, archived, environment }`. An odd rule is one that the model cannot hold, on any text given. */
  async function editByHand(name, { percentage, enabled, oddRule, tag, archived, environment }: any) {
    const weight = Math.round(percentage * 1000);
    const variations = [
      { variation: 0, weight },
      { variation: 1, weight: 100_000 - weight },
    ];
    const clauses = [
      { attribute: "email", op: "contains", values: [oddRule === true ? "+beta" : oddRule], negate: false },
    ];
    const members = {
      ...(percentage !== undefined && { fallthrough: { rollout: { variations } } }),
      ...(oddRule && { "rules/-": { description: "odd", clauses, variation: 0, trackEvents: false } }),
      ...(enabled !== undefined && { on: enabled }),
    };
    await configureByHand(name, members, environment);
    await patch(`${flags}/${name}`, { ...(tag && { "/tags/-": tag }), ...(archived && { "/archived": true }) });
  }

  async function editRules(name, edit) {
    const { environments } = await callByHand("GET", `${flags}/${name}`);
    await configureByHand(name, { rules: edit(environments[remote.environments.production].rules) });
  }

  return {
    editByHand,
    configureByHand,
    /** Creates a boolean flag, on at 100% unless `state`, which is as for `editByHand`, says otherwise. */
    async createByHand(name, state = {}) {
      await callByHand("POST", flags, { key: name, name });
      await editByHand(name, { enabled: true, percentage: 100, ...state });
    },
    deleteByHand: (name) => callByHand("DELETE", `${flags}/${name}`),
    /** Removes the first rule. */
    removeRuleByHand: (name) => editRules(name, (rules) => rules.slice(1)),
    /** Swaps the first two rules. */
    swapRulesByHand: (name) => editRules(name, ([one, other, ...rest]) => [other, one, ...rest]),
    /** Creates or replaces a segment of those whose `plan` is one of `plans`. */
    async editSegmentByHand(name, plans) {
      const segments = `/api/v2/segments/${remote.project}/${remote.environments.production}`;
      await callByHand("GET", `${segments}/${name}`).catch(() => callByHand("POST", segments, { key: name, name }));
      await patch(`${segments}/${name}`, {
        "/rules": [{ clauses: [{ attribute: "plan", op: "in", values: plans, negate: false }] }],
      });
    },
    /** What the service holds, without the adapter: `{ enabled, percentage }`, the share of the first variation. */
    async peek(name, environment = "production") {
      const { on, fallthrough } = (await callByHand("GET", `${flags}/${name}`)).environments[
        remote.environments[environment]
      ];
      const shares = fallthrough.rollout?.variations ?? [{ variation: fallthrough.variation, weight: 100_000 }];
      return { enabled: on, percentage: (shares.find(({ variation }) => variation === 0)?.weight ?? 0) / 1000 };
    },
  };
}
