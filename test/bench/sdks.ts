import { EventEmitter } from "node:events";
import { FlagdCore } from "@openfeature/flagd-core";
import { flagdFile } from "../../src/views/flagd.ts";
import type { Setting } from "./setting.ts";

const NAMES = Array.from({ length: 50 }, (_, index) => `agent_feature_${index}`);
const STAFF = ["staff-1", "staff-2", "staff-3"];
const PAYING = ["pro", "team"];
/** The SDKs get their flags in memory. Should one ask a server all the same, there is none at this address. */
const NOWHERE = "http://127.0.0.1:1";

const byName = (flag: (index: number, name: string) => object) =>
  Object.fromEntries(NAMES.map((name, index) => [name, flag(index, name)]));

/** Every flag has an exclusion, an allowlist and a partial rollout; every other one also has a rule on a segment. */
export function fiftyFlags() {
  const at = "2027-01-01T00:00:00.000Z";
  const rule = { id: "paying", when: [{ op: "in_segment", segment: "paying" }], percentage: 50 };
  return {
    format: 1,
    ledger: "bench",
    project: "support",
    environment: "production",
    version: { epoch: 1, seq: 50 },
    published_at: at,
    flags: byName((index) => ({
      enabled: true,
      exclude: [{ attribute: "sensitive", op: "in", values: [true] }],
      prerequisites: [],
      allowlist: [{ attribute: "accountId", op: "in", values: STAFF }],
      rules: index % 2 ? [rule] : [],
      percentage: 5 + index,
      variant: true,
      fallback: false,
    })),
    segments: { paying: { match: "all", conditions: [{ attribute: "plan", op: "in", values: PAYING }] } },
    controls: byName(() => ({ revision: "1", binding: "frozen", changed_at: at })),
  };
}

type Decide = (context: any) => unknown[] | Promise<unknown[]>;

function unleash({ Unleash }: any): Decide {
  const constraint = (contextName: string, operator: string, values: string[]) => ({ contextName, operator, values });
  const strategy = (rollout: number, groupId: string, ...constraints: object[]) => ({
    name: "flexibleRollout",
    parameters: { rollout: String(rollout), stickiness: "userId", groupId },
    constraints: [constraint("sensitive", "NOT_IN", ["true"]), ...constraints],
  });
  const toggles = byName((index, name) => ({
    name,
    enabled: true,
    strategies: [
      strategy(100, name, constraint("accountId", "IN", STAFF)),
      ...(index % 2 ? [strategy(50, name, constraint("plan", "IN", PAYING))] : []),
      strategy(5 + index, name),
    ],
  }));
  const idle = () => {};
  const repository = Object.assign(new EventEmitter(), {
    getToggle: (name: string) => toggles[name],
    start: idle,
    stop: idle,
  });
  const client = new Unleash({
    appName: "bench",
    url: NOWHERE,
    repository,
    disableMetrics: true,
    disableAutoStart: true,
  });
  repository.emit("ready");
  return ({ targetingKey, ...properties }) => {
    const context = { userId: targetingKey, properties };
    return NAMES.map((name) => client.isEnabled(name, context));
  };
}

function growthBook({ GrowthBookClient }: any): Decide {
  const slice = (percentage: number) => ({
    force: true,
    coverage: percentage / 100,
    hashAttribute: "targetingKey",
    hashVersion: 2,
  });
  const paying = { condition: { plan: { $in: PAYING } } };
  const features = byName((index) => ({
    defaultValue: false,
    rules: [
      { condition: { sensitive: true }, force: false },
      { condition: { accountId: { $in: STAFF } }, force: true },
      ...(index % 2 ? [{ ...paying, ...slice(50) }] : []),
      slice(5 + index),
    ],
  }));
  const client = new GrowthBookClient({ apiHost: NOWHERE }).initSync({ payload: { features } });
  return (attributes) => NAMES.map((name) => client.isOn(name, { attributes }));
}

async function launchDarkly({ init }: any, { TestData }: any) {
  const data = new TestData();
  const rule = (attribute: string, values: unknown[], serves: object) => ({
    id: attribute,
    clauses: [{ attribute, op: "in", values }],
    ...serves,
  });
  const slice = (percentage: number) => ({
    rollout: {
      variations: [percentage, 100 - percentage].map((each, variation) => ({ variation, weight: each * 1000 })),
    },
  });
  for (const [index, key] of NAMES.entries()) {
    const rules = [rule("sensitive", [true], { variation: 1 }), rule("accountId", STAFF, { variation: 0 })];
    if (index % 2) rules.push(rule("plan", PAYING, slice(50)));
    const fallthrough = slice(5 + index);
    await data.usePreconfiguredFlag({ key, on: true, salt: key, variations: [true, false], rules, fallthrough });
  }
  const addresses = { baseUri: NOWHERE, streamUri: NOWHERE, eventsUri: NOWHERE };
  const client = init("made-up", {
    ...addresses,
    updateProcessor: data.getFactory(),
    sendEvents: false,
    diagnosticOptOut: true,
  });
  await client.waitForInitialization({ timeout: 5 });
  const decide: Decide = async ({ targetingKey, ...attributes }) =>
    Object.values((await client.allFlagsState({ kind: "user", key: targetingKey, ...attributes })).allValues());
  return { decide, close: () => client.close() };
}

/** Each peer's way to decide the same fifty flags for one context. */
export async function peerSdks(setting: Setting, config: any) {
  const { load } = await setting.peers();
  const flagd = new FlagdCore();
  flagd.setConfigurations(JSON.stringify(flagdFile(config)));
  const darkly = await launchDarkly(
    load("@launchdarkly/node-server-sdk"),
    load("@launchdarkly/node-server-sdk/integrations"),
  );
  const sdks: [string, Decide][] = [
    ["flagd-core", (context) => NAMES.map((name) => flagd.resolveBooleanEvaluation(name, false, context).value)],
    ["Unleash's SDK", unleash(load("unleash-client"))],
    ["GrowthBook's SDK", growthBook(load("@growthbook/growthbook"))],
    ["LaunchDarkly's SDK", darkly.decide],
  ];
  return { sdks, close: darkly.close };
}
