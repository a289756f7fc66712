import type { Client, EvaluationContext, EvaluationDetails, FlagValue } from "@openfeature/server-sdk";
import { sameValue } from "../canonical.ts";
import type { Config } from "../config.ts";
import { isFollowed } from "../conversation/convert.ts";
import { bindingOf, newConversation } from "../conversation/resolve.ts";
import type { Conversation, StoredDecision, Timed } from "../conversation/state.ts";
import { startTurnWith, type Synced } from "../conversation/turn.ts";
import type { Json } from "../flag.ts";
import { killsOf } from "../kills.ts";
import { own } from "../record.ts";

export type FlagClient = Pick<
  Client,
  "getBooleanDetails" | "getStringDetails" | "getNumberDetails" | "getObjectDetails"
>;

export interface ClientFlag {
  /** The stable behaviour: what a kill or a retreat goes back to. Any other value is a variant. */
  fallback: Json;
  /** The share that the provider gives a variant by chance. Without it, a comparison names no winner. */
  percentage?: number;
  /** Keeps this conversation out of the experiment, without asking the provider. */
  excluded?: boolean;
}

export interface ClientOptions extends Timed {
  client: FlagClient;
  /** The targeting key is the conversation's id, unless this sets one. */
  context?: EvaluationContext;
}

type Answer = Pick<StoredDecision, "on" | "reason"> & { value: Json };

/** OpenFeature's `DISABLED`, and the reasons that LaunchDarkly's provider passes on. */
const OUTSIDE_THE_SAMPLE: Record<string, StoredDecision["reason"]> = {
  DISABLED: "off",
  OFF: "off",
  PREREQUISITE_FAILED: "prerequisite",
  TARGET_MATCH: "allowlist",
};

/** Like `resolveFlagsForConversation`, with the values from any OpenFeature client and the controls from `config`. */
export async function freezeFromClient(
  config: Config,
  conversationId: string,
  options: ClientOptions & { flags: Record<string, ClientFlag> },
): Promise<Conversation> {
  const conversation = newConversation(config, conversationId, options);
  const decided = await Promise.all(
    Object.entries(options.flags).map(async ([name, flag]) => {
      const { value, on, reason } = await ask(config, conversationId, { name, ...flag }, options);
      const { fallback, percentage = null } = flag;
      return { name, value, decision: { on, reason, rule: null, percentage, ...bindingOf(config, name), fallback } };
    }),
  );
  return {
    ...conversation,
    values: Object.fromEntries(decided.map(({ name, value }) => [name, value])),
    decisions: Object.fromEntries(decided.map(({ name, decision }) => [name, decision])),
  };
}

/** Like `startTurn`, asking the client again for the flags that are not frozen. Where it fails, the value stays. */
export async function startTurnFromClient(
  conversation: Conversation,
  config: Config,
  options: ClientOptions,
): Promise<Synced> {
  const followed = Object.entries(conversation.decisions).filter(([name]) => isFollowed(conversation, config, name));
  const answers = new Map<string, Answer>();
  await Promise.all(
    followed.map(async ([name, { fallback, reason }]) => {
      const answer = await ask(config, conversation.id, { name, fallback, excluded: reason === "excluded" }, options);
      if (answer.reason !== "provider_error") answers.set(name, answer);
    }),
  );
  return startTurnWith(conversation, config, options, () => (name) => answers.get(name));
}

async function ask(
  config: Config,
  id: string,
  flag: ClientFlag & { name: string },
  options: ClientOptions,
): Promise<Answer> {
  const { name, fallback } = flag;
  const without = (reason: Answer["reason"]) => ({ value: fallback, on: false, reason });
  // First, since the stored reason is all that keeps it out at a later turn.
  if (flag.excluded) return without("excluded");
  if (killsOf(config).flags.has(name)) return without("killed");
  if (own(config.controls, name)?.closed) return without("off");
  if (restsOnKill(config, name)) return without("prerequisite");
  const context = { targetingKey: id, ...options.context };
  const details = await detailsOf(options.client, name, fallback, context).catch(() => undefined);
  if (!details || details.errorCode) return without("provider_error");
  const reason = own(OUTSIDE_THE_SAMPLE, details.reason ?? "") ?? "provider";
  return { value: details.value, on: !sameValue(details.value, fallback), reason };
}

function restsOnKill(config: Config, name: string): boolean {
  const needed = new Set([name]);
  for (const each of needed) for (const next of own(config.controls, each)?.prerequisites ?? []) needed.add(next);
  return [...needed].some((each) => killsOf(config).flags.has(each));
}

async function detailsOf(
  client: FlagClient,
  name: string,
  fallback: Json,
  context: EvaluationContext,
): Promise<EvaluationDetails<FlagValue>> {
  if (typeof fallback === "boolean") return client.getBooleanDetails(name, fallback, context);
  if (typeof fallback === "string") return client.getStringDetails(name, fallback, context);
  if (typeof fallback === "number") return client.getNumberDetails(name, fallback, context);
  return client.getObjectDetails(name, fallback, context);
}
