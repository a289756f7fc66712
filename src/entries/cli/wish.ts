import { InvalidArgumentError, Option, type Command } from "commander";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { conform } from "../../domain/document/conform.ts";
import { parseJson } from "../../domain/document/json.ts";
import type { Wish } from "../../domain/draft.ts";
import { listed } from "../../domain/finding.ts";
import { isForward, OPERATIONS, type ForwardName } from "../../domain/operations/index.ts";
import type { Part } from "../../domain/part.ts";
import { BINDINGS, KINDS, RETREAT_MANNERS, type Target } from "../../domain/served.ts";
import { numberArgument } from "./console.ts";

export type WishOptions = Record<string, unknown> & { operation?: ForwardName; revision?: string; removeRule?: string };

function json(text: string): unknown {
  const parsed = parseJson("", text);
  if (parsed.ok) return parsed.value;
  throw new InvalidArgumentError(
    parsed.findings.map(({ message, fix }) => `${message.replace("The file", "It")} ${fix}`).join(" "),
  );
}

/** Commander turns an option's null into an empty string, so a value travels boxed. */
const jsonOrText = (text: string) => [/^\s*([[{"\d-]|(true|false|null)\s*$)/.test(text) ? json(text) : text];
const names = (text: string) => text.split(",").flatMap((name) => name.trim() || []);

export function withWishOptions(propose: Command): Command {
  return propose
    .optionsGroup("What to change (one of these):")
    .addOption(new Option("--on", "switch it on").conflicts("off"))
    .option("--off", "switch it off")
    .option("--percentage <number>", "set the rollout (with --create: 0, or 100 for a kill switch)", numberArgument)
    .option("--rule-id <id>", "with --percentage: of this rule")
    .option("--variant <json>", "set the value that it serves; plain text is a string", jsonOrText)
    .option("--rule <json>", 'add or replace a rule: {"id", "when", "percentage"}', json)
    .option("--position <number>", "with --rule: its place, from 1", numberArgument)
    .addOption(new Option("--remove-rule <id>", "remove a rule").conflicts(["rule", "position"]))
    .option("--allowlist <json>", "replace the allowlist, a list of conditions", json)
    .option("--exclude <json>", "replace the exclusions, a list of conditions", json)
    .option("--prerequisites <names>", "replace the prerequisites, separated by commas", names)
    .option("--conditions <json>", "create or replace a segment", json)
    .addOption(new Option("--match <how>", "with --conditions").choices(["all", "any"]))
    .addOption(new Option("--retreat <live conversations>", "close the entry").choices(RETREAT_MANNERS))
    .option("--archive", "remove a flag whose rollout has ended")
    .option("--acknowledge", "record that a person inspected it, which lifts a hold")
    .addOption(
      new Option(
        "--create",
        "create it, from the options above and below; off and at 0% unless they say otherwise",
      ).conflicts(["ruleId", "position", "removeRule", "conditions", "match", "retreat"]),
    )
    .option("--fallback <json>", "with --create: what the others get (default: false)", jsonOrText)
    .addOption(new Option("--operation <name>", "any operation, with --request").choices(Object.keys(OPERATIONS)))
    .option("--request <json>", "the envelope's `requested`, whole", json)
    .optionsGroup("Metadata, alone or with --create:")
    .addOption(new Option("--kind <kind>").choices(KINDS))
    .option("--owner <who>", "who answers for the flag")
    .option("--expires <date>", "such as 2027-03-01")
    .option("--description <text>")
    .option("--tags <names>", "separated by commas", names)
    .addOption(new Option("--binding <binding>").choices(BINDINGS))
    .option("--tools <names>", "the tools that a kill switch guards", names)
    .option("--guards <names>", "the flags that a kill switch guards", names)
    .option("--flow", "it forks an agent's behaviour")
    .option("--writes-data", "it guards writes that a rollback will not undo")
    .optionsGroup("What you saw (by default, the state now):")
    .option("--revision <revision>", "the revision that you decided on")
    .option("--expect <json>", "the envelope's `expected`, whole", json);
}

/** For each operation, the fields that its options set. */
function fieldsIn(options: WishOptions): Partial<Record<ForwardName, Record<string, unknown>>> {
  const {
    on,
    off,
    percentage,
    ruleId,
    rule,
    position,
    removeRule,
    allowlist,
    exclude,
    prerequisites,
    conditions,
    match,
    retreat,
  } = options;
  const { kind, owner, expires, description, tags, binding, tools, guards, flow, writesData } = options;
  return {
    set_boolean_flag: { value: on ?? (off === undefined ? undefined : false) },
    set_rollout_percentage: { percentage, rule_id: ruleId },
    set_flag_value: { variant: unboxed(options["variant"]) },
    replace_targeting_rule: {
      rule: removeRule === undefined ? rule : null,
      position,
      allowlist,
      exclude,
      prerequisites,
    },
    edit_segment: { conditions, match },
    retreat_variant: { live_conversations: retreat },
    set_flag_metadata: {
      kind,
      owner,
      expires_at: expires,
      description,
      tags,
      binding,
      tools,
      guards,
      flow,
      writes_data: writesData,
    },
  };
}

const unboxed = (box: unknown): unknown => (Array.isArray(box) ? box[0] : undefined);
const given = (fields: Record<string, unknown> = {}) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

export function wishFrom(target: Target, options: WishOptions): Wish {
  if (options["request"] !== undefined && options.operation === undefined)
    throw new CannotTell("--request needs --operation, to say what it is for.");
  const fields = fieldsIn(options);
  const asked: [string, unknown][] = options["create"]
    ? [["create_flag", creation(options, fields)]]
    : Object.entries(fields).flatMap(([name, own]): [string, unknown][] =>
        Object.keys(given(own)).length > 0 ? [[name, given(own)]] : [],
      );
  if (options["archive"]) asked.push(["archive_flag", {}]);
  if (options["acknowledge"]) asked.push(["acknowledge_state", {}]);
  if (options.operation !== undefined) asked.push([options.operation, options["request"] ?? {}]);
  const [operation, requested] = asked[0] ?? [""];
  if (asked.length > 1)
    throw new CannotTell(
      `An envelope is one change, and this asks for ${listed(
        asked.map(([name]) => name),
        "and",
      )}. Propose them in turn.`,
    );
  if (!isForward(operation))
    throw new CannotTell("Say what to change, such as --off or --percentage 25. See flagwright propose --help.");
  if (options["fallback"] !== undefined && !options["create"])
    throw new CannotTell("A fallback is set once, with --create.");

  const { revision = options.revision, ...seen }: Record<string, unknown> =
    typeof options["expect"] === "object" ? { ...options["expect"] } : {};
  const cited =
    revision === undefined
      ? {}
      : { revision: typeof revision === "string" || revision === null ? revision : JSON.stringify(revision) };
  return {
    target,
    operation,
    requested: partFrom(requested),
    ruleId: options.removeRule,
    expected: { ...partFrom(seen), ...cited },
  };
}

function creation(options: WishOptions, fields: ReturnType<typeof fieldsIn>): Record<string, unknown> {
  const {
    on = false,
    percentage = options["binding"] === "kill_switch" ? 100 : 0,
    fallback = [false],
    variant = [true],
    rule,
    allowlist,
    exclude,
    prerequisites,
  } = options;
  const served = { enabled: on, variant: unboxed(variant), fallback: unboxed(fallback), percentage };
  return given({ ...fields.set_flag_metadata, ...served, rules: rule && [rule], allowlist, exclude, prerequisites });
}

function partFrom(value: unknown): Part {
  const part = conform<typeof Part>("part", parseJson("", JSON.stringify(value)));
  if (part.ok) return part.value;
  throw new CannotTell(
    part.findings.map(({ message, fix }) => `${message.replace("The file", "The request")} ${fix}`).join(" "),
  );
}
