import { canonicalSet } from "../../domain/canonical-flag.ts";
import type { Call } from "../../domain/served.ts";
import type { Json } from "../../runtime/flag.ts";
import { editsIn } from "../mapping/place.ts";
import type { Catalogue } from "./catalogue.ts";
import { segmentsIn } from "./clauses.ts";

/**
 * The versions of these flags and segments and of all that they depend on. A flag's own `_version` is left out, because
 * a tag moves it.
 */
export async function versionsFrom(
  catalogue: Catalogue,
  environment: string,
  start: { flags?: string[]; segments?: string[] },
): Promise<Json[]> {
  const [flags, segments] = [new Set(start.flags), new Set(start.segments)];
  const versions: Json[] = [];
  for (const name of flags) {
    const flag = await catalogue.flag(name);
    const config = flag?.environments[environment];
    if (!flag || !config) continue;
    const values = flag.variations.map(({ value }) => value);
    // Only the variations in use, since another environment's change can add one.
    const used = [config.fallthrough, ...(config.rules ?? []), ...(config.targets ?? [])].flatMap((serve) =>
      "rollout" in serve && serve.rollout
        ? serve.rollout.variations.map(({ variation }) => variation)
        : (serve.variation ?? []),
    );
    versions.push([
      name,
      flag.creationDate,
      flag.archived,
      config.version,
      config.salt,
      used.map((at) => values[at] ?? null),
    ]);
    for (const { key } of config.prerequisites ?? []) flags.add(key);
    for (const key of segmentsIn(config.rules ?? [])) segments.add(key);
  }
  for (const name of segments) {
    const segment = await catalogue.segment(name);
    if (!segment) continue;
    versions.push([name, segment.creationDate, segment.version]);
    for (const key of segmentsIn(segment.rules)) segments.add(key);
  }
  return canonicalSet(versions);
}

/** Each call raises the version by one at most, so any more is someone else's. */
export function surplusVersions(before: string | null, after: string | null, calls: Call[]): string | undefined {
  const [from, to] = [editsIn(before), editsIn(after)];
  if (to - from <= calls.length) return undefined;
  return `LaunchDarkly's version went from ${from} to ${to}, which is more than this change accounts for.`;
}
