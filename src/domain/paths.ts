export const POLICY_PATH = "policies/flagwright.yml";
export const POLICY_PATHS = [POLICY_PATH, "policies/flagwright.yaml", "policies/flagwright.json"];
export const KEYS_PATH = "policies/ledger-keys.json";
export const SAMPLES_PATH = "policies/sample-contexts.jsonl";
/** GitHub uses the first that exists. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

/** All of `changes/` but notes and dot-files that are not JSON, so that a misnamed envelope is refused, not ignored. */
export function isEnvelopePath(path: string): boolean {
  return path.startsWith("changes/") && (/\.json$/i.test(path) || !/\.md$|\/\.[^/]*$/i.test(path));
}

/** The files that judge an envelope, which its own pull request may not touch. */
export function isGuardedPath(path: string): boolean {
  return /^(policies|\.github)(\/|$)/i.test(path) || CODEOWNERS_PATHS.includes(path);
}
