import type { ErrorCode, EvaluationContext, JsonValue, Provider, ResolutionDetails } from "@openfeature/server-sdk";
import type { Config } from "../config.ts";
import { bindingOf } from "../conversation/resolve.ts";
import { withProgress } from "../conversation/progress.ts";
import { flagValue, standing, type Conversation } from "../conversation/state.ts";
import { syncConversation } from "../conversation/turn.ts";
import { evaluate, type Decision } from "../evaluate.ts";
import type { Json } from "../flag.ts";
import { own } from "../record.ts";

export interface ProviderOptions {
  /** Finds the stored conversation for a targeting key. Where there is one, its flags hold still. */
  conversation?: (id: string) => Conversation | null | undefined | Promise<Conversation | null | undefined>;
}

/** An OpenFeature server provider over a loader, or any `{ config }`. The targeting key is the conversation's id. */
export class FlagwrightProvider implements Provider {
  readonly metadata = { name: "flagwright" };
  readonly runsOn = "server";
  readonly #flags: { readonly config: Config };
  readonly #options: ProviderOptions;

  constructor(flags: { readonly config: Config }, options: ProviderOptions = {}) {
    this.#flags = flags;
    this.#options = options;
  }

  resolveBooleanEvaluation(name: string, fallback: boolean, context: EvaluationContext) {
    return this.#resolve(name, fallback, context);
  }

  resolveStringEvaluation(name: string, fallback: string, context: EvaluationContext) {
    return this.#resolve(name, fallback, context);
  }

  resolveNumberEvaluation(name: string, fallback: number, context: EvaluationContext) {
    return this.#resolve(name, fallback, context);
  }

  resolveObjectEvaluation<T extends JsonValue>(name: string, fallback: T, context: EvaluationContext) {
    return this.#resolve(name, fallback, context);
  }

  async #resolve<T>(name: string, fallback: T, context: EvaluationContext): Promise<ResolutionDetails<T>> {
    const id = context.targetingKey;
    const conversation = id ? await this.#options.conversation?.(id) : undefined;
    const { config } = this.#flags;
    const found = conversation ? stored(conversation, config, name) : live(config, name, context);
    if ("errorCode" in found) return { ...found, value: fallback };
    const { value } = found;
    if (hasTypeOf(fallback, value)) return { ...found, value };
    return { ...failure("TYPE_MISMATCH", `${name} serves a ${typeof value}.`), value: fallback };
  }
}

type Failure = { reason: "ERROR"; errorCode: ErrorCode; errorMessage: string };
type Found = Omit<ResolutionDetails<Json>, "errorCode"> | Failure;

function stored(conversation: Conversation, config: Config, name: string): Found {
  const decision = own(conversation.decisions, name);
  if (!decision) return failure("FLAG_NOT_FOUND", `The conversation began without ${name}.`);
  // The stored state is from the last turn's end, and this read is in the middle of the next.
  const synced = syncConversation(withProgress(conversation, { phase: "turn_running" }), config).conversation;
  return served({ value: flagValue(synced, name, null), ...standing(synced, name) }, "CACHED", decision.revision);
}

function live(config: Config, name: string, context: EvaluationContext): Found {
  const attributes = Object.entries(context).map(([key, value]): [string, unknown] => [
    key,
    value instanceof Date ? value.toJSON() : value,
  ]);
  const decision = evaluate(config, name, context.targetingKey ?? "", Object.fromEntries(attributes));
  if (decision.reason === "unknown_flag") return failure("FLAG_NOT_FOUND", `There is no flag ${name}.`);
  const reason = reasonFor(decision);
  if (reason === "SPLIT" && !context.targetingKey) {
    return failure("TARGETING_KEY_MISSING", `${name} is partly rolled out, so it needs the conversation's id.`);
  }
  return served(decision, reason, bindingOf(config, name).revision);
}

function reasonFor({ reason, rule, percentage = 0 }: Decision): string {
  if (reason === "off" || reason === "killed") return "DISABLED";
  if (percentage > 0 && percentage < 100) return "SPLIT";
  return rule === undefined && (reason === "in_slice" || reason === "out_of_slice") ? "DEFAULT" : "TARGETING_MATCH";
}

function served({ value, on }: Pick<Decision, "value" | "on">, reason: string, revision: string | null): Found {
  return { value, reason, variant: on ? "variant" : "fallback", flagMetadata: revision === null ? {} : { revision } };
}

// The SDK's enum exists only at run time, which a type-only import cannot reach. Its values are its names.
function failure(code: `${ErrorCode}`, errorMessage: string): Failure {
  return { reason: "ERROR", errorCode: code as ErrorCode, errorMessage };
}

function hasTypeOf<T>(model: T, value: unknown): value is T {
  return typeof value === typeof model;
}
