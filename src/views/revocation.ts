import { counted, listed } from "../domain/finding.ts";
import { REVOCABLE, type Revoked } from "../domain/policy/revoke.ts";
import { markdown } from "./markdown.ts";
import { code, joined, rich, strong, type Block, type Rich } from "./page.ts";

type Address = { number: number; url: string };

export interface Revocation {
  revoked: Revoked;
  /** Names that no proposer in the policy has. They are revoked all the same, since a code owner is not listed there. */
  unknown_proposers: string[];
  closed: Address[];
  policy: { status: "in_force" | "failed" } | { status: "proposed"; branch: string; pull_request: Address | null };
  errors: string[];
}

const OWN_WORD =
  "A session and a request id are the agent's own word, and it can state others. Only revoking the proposer binds an agent that does not cooperate.";
const UNTIL_MERGED = "Until then, whatever of theirs is merged will still be applied.";

const singular = (key: keyof Revoked) => key.slice(0, -1);

export function caveatFor({ sessions, requests }: Revoked): string | undefined {
  return sessions.length + requests.length > 0 ? OWN_WORD : undefined;
}

function named(revoked: Revoked): Rich {
  return joined(
    REVOCABLE.flatMap((key) => revoked[key].map((id) => rich`the ${singular(key)} ${code(id)}`)),
    ", ",
  );
}

/** It names nobody, since a session's id is an agent's text and a title cannot be escaped. */
export function revocationTitle(revoked: Revoked): string {
  const counts = REVOCABLE.filter((key) => revoked[key].length > 0).map((key) =>
    counted(revoked[key].length, singular(key)),
  );
  return `Revoke ${listed(counts, "and")}`;
}

function reasonBlocks(reason: string | undefined): Block[] {
  return reason === undefined ? [] : [{ fence: "text", lines: reason.split(/\r?\n/) }];
}

export function revocationBody(revoked: Revoked, reason: string | undefined): string {
  const caveat = caveatFor(revoked);
  return markdown([
    { paragraph: rich`Merging this revokes ${named(revoked)}. ${UNTIL_MERGED}` },
    ...reasonBlocks(reason),
    ...(caveat ? [{ alert: "warning" as const, lines: [[caveat]] }] : []),
  ]);
}

export function closingComment(revoked: Revoked, reason: string | undefined): string {
  return markdown([
    { paragraph: rich`Closed by ${code("flagwright revoke")}, for ${named(revoked)}.` },
    ...reasonBlocks(reason),
  ]);
}

export function revocationBlocks(
  { revoked, unknown_proposers, closed, policy }: Revocation,
  defaultBranch: string,
): Block[] {
  const warnings = [
    ...unknown_proposers.map(
      (name) => `The policy lists no proposer ${name}. Unless that is a code owner, check the spelling.`,
    ),
    ...[caveatFor(revoked) ?? []].flat(),
  ];
  const plainGit = policy.status === "proposed" && policy.pull_request === null;
  const closures: Block[] = [
    { paragraph: [`Closed ${counted(closed.length, "pull request")}${closed.length > 0 ? ":" : "."}`] },
    ...(closed.length > 0 ? [{ list: closed.map(({ url }) => [code(url)]) }] : []),
  ];
  return [
    ...(plainGit ? [] : closures),
    ...policyBlocks(revoked, policy, defaultBranch),
    ...(warnings.length > 0 ? [{ alert: "warning" as const, lines: warnings.map((warning) => [warning]) }] : []),
  ];
}

function policyBlocks(revoked: Revoked, policy: Revocation["policy"], defaultBranch: string): Block[] {
  if (policy.status !== "proposed") {
    const said = policy.status === "in_force" ? "The policy already revokes" : "The policy change was not opened for";
    return [{ paragraph: rich`${strong(said)} ${named(revoked)}.` }];
  }
  const lead = rich`${strong("Not yet in force.")} To revoke ${named(revoked)}, a code owner`;
  if (policy.pull_request)
    return [{ paragraph: rich`${lead} merges ${code(policy.pull_request.url)} now. ${UNTIL_MERGED}` }];
  return [
    { paragraph: rich`${lead} runs this on ${code(defaultBranch)}. ${UNTIL_MERGED}` },
    { fence: "sh", lines: [`git merge --no-ff --no-edit ${policy.branch}`] },
  ];
}
