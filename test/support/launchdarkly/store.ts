import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { found, Rejection } from "../flag-service/routing.ts";

export const PROJECT = "shop-web";

/** The test server's state. `answers` settles what the API description leaves open. */
export class LaunchDarklyStore {
  flags = new Map();
  segments;
  answers;
  #created = 1_700_000_000_000;

  constructor(environments, answers) {
    this.segments = new Map(environments.map((environment) => [environment, new Map()]));
    this.answers = answers;
  }

  flag({ projectKey, featureFlagKey }) {
    return found(projectKey === PROJECT && this.flags.get(featureFlagKey), "The flag");
  }

  segmentsIn({ projectKey, environmentKey }) {
    return found(projectKey === PROJECT && this.segments.get(environmentKey), "The environment");
  }

  dependentsOf(key) {
    return [...this.flags.values()].flatMap((flag) => {
      const uses = Object.entries(flag.environments).filter(([, { prerequisites }]) =>
        prerequisites.some((each) => each.key === key),
      );
      return uses.length > 0 && !flag.archived
        ? [{ key: flag.key, environments: uses.map(([environment]) => environment) }]
        : [];
    });
  }

  createFlag({ key, name, variations = [{ value: true }, { value: false }], defaults, temporary = true, tags = [] }) {
    if (this.flags.has(key)) throw new Rejection(409, "The key is in use.");
    const { onVariation = 0, offVariation = variations.length - 1 } = defaults ?? {};
    const config = (environment) => ({
      on: false,
      archived: false,
      salt: randomUUID(),
      sel: randomUUID(),
      lastModified: Date.now(),
      version: this.answers.firstVersion,
      fallthrough: { variation: onVariation },
      offVariation,
      ...structuredClone({ targets: [], contextTargets: [], rules: [], prerequisites: [] }),
      _site: {},
      _environmentName: environment,
      trackEvents: false,
      trackEventsFallthrough: false,
    });
    const flag = {
      key,
      name,
      kind: typeof variations[0].value === "boolean" ? "boolean" : "multivariate",
      _version: 1,
      creationDate: this.#created++,
      variations,
      temporary,
      tags,
      archived: false,
      _links: {},
      _maintainer: { _links: {}, _id: "1", role: "writer", email: "maria@example.com" },
      experiments: { baselineIdx: 0, items: [] },
      customProperties: {},
      environments: Object.fromEntries(
        [...this.segments.keys()].map((environment) => [environment, config(environment)]),
      ),
    };
    this.flags.set(key, this.#checked(flag));
    return flag;
  }

  /** Stores what differs between `before` and `after`, over whatever the flag has become since. */
  updateFlag(before, after) {
    const stored = this.flags.get(before.key);
    const { environments, ...whole } = this.#checked(after);
    const changed = Object.keys(whole).filter((field) => !isDeepStrictEqual(whole[field], before[field]));
    if (changed.includes("archived") && whole.archived && this.dependentsOf(before.key).length > 0) {
      throw new Rejection(400, "The flag is a prerequisite of other flags.");
    }
    for (const field of changed) stored[field] = whole[field];
    const raising = { nothing: [], archive_and_variations: ["archived", "variations"], everything: changed };
    const raisesAll = raising[this.answers.raisesEnvironments].some((field) => changed.includes(field));
    const edited = Object.keys(environments).filter(
      (key) => !isDeepStrictEqual(environments[key], before.environments[key]),
    );
    for (const key of raisesAll ? Object.keys(environments) : edited) {
      const config = edited.includes(key) ? environments[key] : stored.environments[key];
      stored.environments[key] = { ...config, version: stored.environments[key].version + 1, lastModified: Date.now() };
    }
    if (changed.length > 0 || (edited.length > 0 && this.answers.environmentEditRaisesFlag)) stored._version++;
    return stored;
  }

  createSegment(params, { key, name, unbounded = false }) {
    if (this.segmentsIn(params).has(key)) throw new Rejection(400, "The key is in use.");
    const times = { creationDate: this.#created++, lastModifiedDate: Date.now(), version: this.answers.firstVersion };
    const members = { included: [], excluded: [], includedContexts: [], excludedContexts: [], rules: [] };
    const segment = { key, name, unbounded, tags: [], _links: {}, deleted: false, generation: 1, ...times, ...members };
    this.segmentsIn(params).set(key, segment);
    return segment;
  }

  updateSegment(params, after) {
    const version = this.segmentsIn(params).get(after.key).version + 1;
    this.segmentsIn(params).set(after.key, { ...after, version, rules: after.rules.map(withIds) });
    return this.segmentsIn(params).get(after.key);
  }

  #checked(flag) {
    const values = flag.variations.map(({ value }) => JSON.stringify(value));
    if (new Set(values).size < Math.max(values.length, 2)) throw new Rejection(400, "Variations must differ.");
    if (flag.kind === "boolean" && values.length > 2) throw new Rejection(400, "A boolean flag has two variations.");
    for (const variation of flag.variations) variation._id ??= randomUUID();
    for (const config of Object.values(flag.environments)) {
      config.rules = config.rules.map(withIds);
      for (const serve of [config.fallthrough, ...config.rules]) this.#checkServe(serve, values);
      const keys = config.targets.flatMap((targets) => targets.values);
      if (new Set(keys).size < keys.length) throw new Rejection(400, "A key can be a target only once.");
      if (config.prerequisites.some(({ key, variation }) => !this.flags.get(key)?.variations[variation])) {
        throw new Rejection(400, "Unknown prerequisite.");
      }
    }
    return flag;
  }

  #checkServe({ variation, rollout }, values) {
    const shares = rollout?.variations ?? [{ variation, weight: 100_000 }];
    const total = shares.reduce((sum, { weight }) => sum + weight, 0);
    if ((rollout && variation !== undefined) || total !== 100_000 || shares.some((share) => !values[share.variation])) {
      throw new Rejection(400, "A rule serves one variation, or a rollout that adds up to 100%.");
    }
    if (!rollout) return;
    rollout.contextKind ??= "user";
    const missing = [...values.keys()].filter((at) => !shares.some((share) => share.variation === at));
    if (this.answers.fillsRollouts) shares.push(...missing.map((at) => ({ variation: at, weight: 0 })));
  }
}

function withIds(rule) {
  const clauses = rule.clauses.map((clause) => ({ _id: randomUUID(), contextKind: "user", ...clause }));
  return { _id: randomUUID(), ...rule, clauses };
}
