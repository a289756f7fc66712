import { digestOf } from "../canonical-json.ts";
import { choose, conform } from "../document/conform.ts";
import { fromText, unreadable, type Parsed } from "../document/text.ts";
import { parseYaml } from "../document/yaml.ts";
import type { FileContent } from "../envelope.ts";
import { place, type Problem } from "../finding.ts";
import { placeKey } from "../target.ts";
import { DAY_MS, durationMs } from "../time.ts";
import { all, environmentsOf, stepWindowOf, type Environment, type Policy } from "./policy.ts";
import type { PolicyFile, Rule } from "./schema.ts";
import { SCHEDULER } from "./scope.ts";

export const MAX_POLICY_BYTES = 256 * 1024;
/** The ledger remembers a flag's steps for this long. */
export const MAX_STEP_WINDOW_MS = 30 * DAY_MS;

export function loadPolicy(file: string, content: FileContent | undefined): Parsed<Policy> {
  if (content === undefined || content === "not-a-file") {
    return unreadable(file, { code: "no-policy", message: "There is no policy file.", fix: "Run flagwright init." });
  }
  if (content === "too-large" || content.length > MAX_POLICY_BYTES) {
    return unreadable(file, { code: "too-large", message: "The policy is larger than 256 KiB.", fix: "Use patterns." });
  }
  const parsed = conform<typeof PolicyFile>(
    "policy",
    fromText(file, content, (text) => parseYaml(file, text)),
  );
  if (!parsed.ok) return parsed;
  const { value, source } = parsed;
  const problems = [
    ...projectProblems(value),
    ...proposerProblems(value),
    ...all(value.rules).flatMap((rule, index) => ruleProblems(value, rule, index)),
  ];
  if (problems.length > 0) return { ok: false, findings: place(source, problems) };
  return { ok: true, value: { ...value, digest: digestOf(value), source }, source };
}

function projectProblems(policy: PolicyFile): Problem[] {
  const twins = [...Map.groupBy(environmentsOf(policy).map(placeKey), (key) => key.toLowerCase()).values()]
    .flatMap((keys) => keys.slice(1))
    .map((key) => ({
      code: "name-clash",
      message: `${key} differs from another environment only by case.`,
      fix: "Rename one.",
      at: ["projects", key.split("/")[0] ?? ""],
    }));
  const unaddressed = Object.entries(policy.projects)
    .filter(([, { provider }]) => provider.type === "unleash" && provider.url === undefined)
    .map(([name]) => ({
      code: "missing-field",
      message: `projects.${name}.provider.url is missing.`,
      fix: "Add the address of your Unleash.",
      at: ["projects", name, "provider"],
    }));
  return [...twins, ...unaddressed];
}

function proposerProblems(policy: PolicyFile): Problem[] {
  return Object.entries(policy.proposers ?? {})
    .filter(([, proposer]) => proposer.identities === undefined && proposer.code_owners !== true)
    .map(([name]) => ({
      code: "missing-field",
      message: `The proposer ${name} is nobody.`,
      fix: "Add identities, or code_owners: true.",
      at: ["proposers", name],
    }));
}

export function selectsPlace({ when = {} }: Rule, environment: Environment): boolean {
  return (
    (when.project === undefined || all(when.project).includes(environment.project)) &&
    (when.environment === undefined || all(when.environment).includes(environment.environment)) &&
    (when.live ?? environment.live) === environment.live
  );
}

function ruleProblems(policy: PolicyFile, rule: Rule, index: number): Problem[] {
  const environments = environmentsOf(policy);
  const known = {
    project: Object.keys(policy.projects),
    environment: [...new Set(environments.map((each) => each.environment))],
    proposer: [...Object.keys(policy.proposers ?? {}), SCHEDULER],
  };
  // A misspelt name would make the rule select nothing, and so protect nothing.
  const problems: Problem[] = (["project", "environment", "proposer"] as const).flatMap((key) =>
    all(rule.when?.[key])
      .filter((name) => !known[key].includes(name))
      .map((name) => ({
        code: `unknown-${key}`,
        message: `The rule selects the ${key} ${name}, which the policy does not have.`,
        fix: choose(name, known[key]),
        at: ["rules", index, "when", key],
      })),
  );
  const live = environments.find((each) => each.live && selectsPlace(rule, each));
  if (rule.approvals === 0 && live !== undefined) {
    problems.push({
      code: "live-waiver",
      message: `The rule waives approval in ${placeKey(live)}, which is live.`,
      fix: "Add live: false to its when.",
      at: ["rules", index, "approvals"],
    });
  }
  if (durationMs(stepWindowOf(rule)) > MAX_STEP_WINDOW_MS) {
    const at = ["rules", index, "step_window"];
    problems.push({ code: "invalid-value", message: "The step window is too long.", fix: "Use 30d or less.", at });
  }
  return problems;
}
