import type { Flag, Json } from "../runtime/flag.ts";
import type { Published } from "../runtime/published.ts";
import { isRecord, own } from "../runtime/record.ts";
import { FALLBACK, Targeting, VARIANT, variantNameOf } from "./flagd-targeting.ts";

/** An environment's flags in flagd's file format. */
export function flagdFile(published: Published): Json {
  const { project, environment, version, controls } = published;
  const targeting = new Targeting(published);
  const flags = Object.entries(published.flags).map(([name, flag]): [string, Json] => [
    name,
    flagdFlag(flag, targeting.of(name), own(controls, name)?.revision),
  ]);
  return {
    $schema: "https://flagd.dev/schema/v0/flags.json",
    metadata: { flagSetId: `${project}/${environment}`, version: `${version.epoch}.${version.seq}` },
    flags: Object.fromEntries(flags),
    $evaluators: targeting.evaluators,
  };
}

function flagdFlag(flag: Flag, logic: Json | undefined, revision: string | undefined): Json {
  const variants: [string, Json][] = [
    [VARIANT, flag.variant],
    [FALLBACK, flag.fallback],
  ];
  for (const rule of flag.rules) if (rule.variant !== undefined) variants.push([variantNameOf(rule), rule.variant]);
  const wrapped = !variants.every(([, value]) => fitsBeside(flag.fallback, value));
  return {
    // DISABLED would serve the caller's default, not the fallback.
    state: "ENABLED",
    variants: Object.fromEntries(wrapped ? variants.map(([name, value]) => [name, { value }]) : variants),
    defaultVariant: typeof logic === "string" ? logic : FALLBACK,
    ...(isRecord(logic) && { targeting: logic }),
    metadata: {
      ...(revision !== undefined && { revision }),
      ...(wrapped && { wrapped }),
      ...(logic === undefined && {
        unsupported: "Its segments and prerequisites expand too far; it serves the fallback.",
      }),
    },
  };
}

/** A flagd flag's values are all booleans, all numbers, all strings or all objects: never null or a list. */
function fitsBeside(other: Json, value: Json): boolean {
  return typeof value === typeof other && (typeof value !== "object" || isRecord(value));
}
