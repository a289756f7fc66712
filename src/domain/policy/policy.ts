import picomatch from "picomatch/posix.js";
import { cached, ensure } from "../../runtime/record.ts";
import type { Source } from "../finding.ts";
import type { Target } from "../served.ts";
import { placeKey, targetKey, type Place } from "../target.ts";
import { durationMs } from "../time.ts";
import type { PolicyFile, Rule } from "./schema.ts";

export interface Policy extends PolicyFile {
  digest: string;
  source: Source;
}

export type ProviderConfig = PolicyFile["projects"][string]["provider"];

export interface Environment extends Place {
  live: boolean;
  provider: ProviderConfig;
  /** Its name in an outside service. */
  remote: string;
}

const DEFAULT_DURATIONS = { lapse_after: "24h", warn_before: "14d", conversation_lifetime: "24h" };

export function all<Item>(items: Item | Item[] | null | undefined): Item[] {
  return items === undefined || items === null ? [] : Array.isArray(items) ? items : [items];
}

export function environmentsOf(policy: PolicyFile): Environment[] {
  return Object.entries(policy.projects).flatMap(([project, { provider, environments }]) =>
    Object.entries(environments).map(([environment, settings]) => ({
      project,
      environment,
      provider,
      live: settings?.live ?? true,
      remote: settings?.remote ?? environment,
    })),
  );
}

const environmentIndex = cached(
  (policy: PolicyFile) => new Map(environmentsOf(policy).map((each) => [placeKey(each), each])),
);

export function environmentOf(policy: PolicyFile, place: Place): Environment | undefined {
  return environmentIndex(policy).get(placeKey(place));
}

export function providerOf(policy: PolicyFile, place: Place): ProviderConfig["type"] {
  return environmentOf(policy, place)?.provider.type ?? "builtin";
}

export function isOutside(policy: PolicyFile, place: Place): boolean {
  return providerOf(policy, place) !== "builtin";
}

export function settingOf(policy: PolicyFile, key: keyof typeof DEFAULT_DURATIONS): string {
  return (key === "lapse_after" ? policy.approval?.[key] : policy.expiry?.[key]) ?? DEFAULT_DURATIONS[key];
}

export function settingMs(policy: PolicyFile, key: keyof typeof DEFAULT_DURATIONS): number {
  return durationMs(settingOf(policy, key));
}

export function stepWindowOf(rule: Rule): string {
  return rule.step_window ?? "24h";
}

const globs = new Map<string, (text: string) => boolean>();

export function matchesGlob(pattern: string, text: string): boolean {
  return ensure(globs, pattern, () => picomatch(pattern, { nocase: true, dot: true }))(text);
}

/** A pattern is a bare name or a whole key. One that fits a flag's name fits a segment of that name too. */
export function matchesTarget(pattern: string, target: Target): boolean {
  if (!pattern.includes("/")) return matchesGlob(pattern, target.name);
  return matchesGlob(pattern, targetKey(pattern.includes("/_segments/") ? target : { ...target, type: "flag" }));
}
