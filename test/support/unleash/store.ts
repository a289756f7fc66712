import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { found, Rejection } from "../flag-service/routing.ts";
import { PROJECT } from "./front.ts";

/** The double's state, with the side effects that Unleash 7.6.5 has. */
export class UnleashStore {
  features = new Map();
  segments = [];
  events = [];
  environments;

  constructor(environments) {
    this.environments = environments;
  }

  log(type, featureName, more = {}) {
    this.events.unshift({
      id: this.events.length + 1,
      type,
      featureName,
      project: PROJECT,
      environment: null,
      ...more,
    });
  }

  /** Also an archived one. */
  feature({ project, flag }) {
    return found(project === PROJECT && this.features.get(flag), `The flag ${flag}`);
  }

  live() {
    return [...this.features.values()].filter(({ archived }) => !archived);
  }

  childrenOf(name) {
    return this.live().filter(({ dependencies }) => dependencies.some(({ feature }) => feature === name));
  }

  environment(params) {
    return found(this.feature(params).environments.find(({ name }) => name === params.environment));
  }

  create({ name, type = "release" }) {
    if (this.features.has(name)) throw new Rejection(409, `A flag with the name ${name} already exists.`);
    const environments = this.environments.map((each) => ({
      name: each,
      enabled: false,
      strategies: [],
      variants: [],
    }));
    this.features.set(name, { name, type, archived: false, tags: [], dependencies: [], environments });
    this.log("feature-created", name);
  }

  archive(feature) {
    if (this.childrenOf(feature.name).length > 0) throw new Rejection(403, "Other flags depend on this one.");
    feature.archived = true;
    for (const _ of feature.dependencies.splice(0)) this.log("feature-dependencies-removed", feature.name);
    this.log("feature-archived", feature.name);
  }

  toggle(params, enabled) {
    if (this.feature(params).archived) throw new Rejection(400, "The flag is archived.");
    const environment = this.environment(params);
    if (enabled && environment.strategies.every(({ disabled }) => disabled))
      this.addStrategy(params, { name: "flexibleRollout" });
    if (environment.enabled === enabled) return;
    environment.enabled = enabled;
    this.log(`feature-environment-${enabled ? "enabled" : "disabled"}`, params.flag, {
      environment: params.environment,
    });
  }

  addStrategy(params, sent) {
    const { strategies } = this.environment(params);
    const sortOrder = Math.max(-1, ...strategies.map((strategy) => strategy.sortOrder)) + 1;
    const strategy = filled({ sortOrder, ...sent, id: randomUUID() }, params.flag);
    strategies.push(strategy);
    this.strategiesChanged(params, "feature-strategy-add");
    return strategy;
  }

  replaceStrategy(params, old, sent) {
    const strategy = filled({ ...sent, name: old.name, id: old.id }, params.flag);
    if (isDeepStrictEqual(strategy, old)) return;
    Object.assign(old, strategy);
    this.strategiesChanged(params, "feature-strategy-update");
  }

  strategiesChanged(params, type) {
    const { strategies } = this.environment(params);
    strategies.sort((one, other) => one.sortOrder - other.sortOrder);
    this.log(type, params.flag, { environment: params.environment });
    if (strategies.every(({ disabled }) => disabled)) this.toggle(params, false);
  }

  usersOf(segmentId) {
    return this.live().flatMap(({ name: featureName, environments }) =>
      environments.flatMap(({ name: environment, strategies }) =>
        strategies
          .filter(({ segments }) => segments.includes(segmentId))
          .map(() => ({ projectId: PROJECT, featureName, environment })),
      ),
    );
  }
}

export function storedConstraints(constraints = []) {
  return constraints.map((constraint) => ({ values: [], ...constraint }));
}

function filled(sent, flag) {
  if (typeof (sent.parameters?.rollout ?? "") !== "string") throw new Rejection(400, "The rollout must be a string.");
  const defaults = sent.name === "flexibleRollout" ? { rollout: "100", stickiness: "default", groupId: flag } : {};
  const variants = (sent.variants ?? []).map((variant) => ({
    weightType: "variable",
    stickiness: "default",
    ...variant,
  }));
  const parts = {
    parameters: { ...defaults, ...sent.parameters },
    constraints: storedConstraints(sent.constraints),
    variants,
  };
  return structuredClone({ title: null, disabled: false, segments: [], ...sent, ...parts });
}
