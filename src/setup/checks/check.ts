import type { Administration } from "../../adapters/github/administration.ts";
import { orError } from "../../pipeline/concurrently.ts";

export interface Step {
  /** The same by hand. */
  commands: string[];
  /** Absent where only a person has what it takes, such as a provider's token. */
  run?: (admin: Administration) => Promise<void>;
}

/** What `init` would do about a failed check. */
export interface Remedy {
  summary: string;
  steps: Step[];
  /** The checks that must hold first. A secret never goes into an environment that is still open. */
  after?: string[];
  /** It would keep out the commit that adds the workflow. */
  needsWorkflow?: boolean;
}

export interface Verdict {
  result: "ok" | "warning" | "failed" | "could_not_check";
  detail: string;
  fix?: string;
  remedy?: Remedy;
}

export interface Check extends Verdict {
  name: string;
}

export function ok(detail: string): Verdict {
  return { result: "ok", detail };
}

export function failed(detail: string, fix: string | Remedy): Verdict {
  return typeof fix === "string" ? { result: "failed", detail, fix } : { result: "failed", detail, remedy: fix };
}

export function holds({ result }: Verdict): boolean {
  return result === "ok" || result === "warning";
}

/** A check that throws has not passed, and stops no other. */
export async function checking(name: string, work: () => Promise<Verdict> | Verdict): Promise<Check> {
  const verdict = await orError(async () => work());
  return verdict instanceof Error ? { name, result: "could_not_check", detail: verdict.message } : { name, ...verdict };
}

export function commandsOf(remedy: Remedy | undefined): string[] {
  return remedy?.steps.flatMap(({ commands }) => commands) ?? [];
}

/** A check as `--json` gives it. */
export function reported({ remedy, ...check }: Check): Omit<Check, "remedy"> & { commands: string[] } {
  return { ...check, fix: check.fix ?? (remedy && `${remedy.summary}.`), commands: commandsOf(remedy) };
}
