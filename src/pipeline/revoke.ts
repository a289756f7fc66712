import { sameId } from "../domain/act.ts";
import { bareName } from "../domain/approval/directory.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { canonicalJson, sha256 } from "../domain/canonical-json.ts";
import { holdsCredential } from "../domain/credentials.ts";
import { listed } from "../domain/finding.ts";
import { isEnvelopePath, isGuardedPath } from "../domain/paths.ts";
import { loadPolicy } from "../domain/policy/load.ts";
import { all, type Policy } from "../domain/policy/policy.ts";
import { REVOCABLE, withRevoked, type Revoked } from "../domain/policy/revoke.ts";
import { proposersFor, revocations, revokedAs } from "../domain/policy/scope.ts";
import { closingComment, revocationBody, revocationTitle, type Revocation } from "../views/revocation.ts";
import { concurrently, orError } from "./concurrently.ts";
import { codeownersAt, readTexts } from "./files.ts";
import { byKnownProposers } from "./known-proposers.ts";
import { emptyDirectory } from "./people.ts";
import type { PullRequest, PullRequests } from "./ports/forge.ts";
import type { Ports } from "./ports/index.ts";
import type { NewCommit } from "./ports/repository.ts";
import { netChangeOf, requestsIn, submissionsIn } from "./submissions.ts";
import { submit, type Submitted } from "./submit.ts";
import { assertForge, described, lastPolicyOf, policyOf, survey, type View } from "./survey.ts";

export interface RevokeOptions {
  revoked: Revoked;
  reason?: string;
  author: NewCommit["author"];
}

const BRANCHES = "flagwright/revoke/";

/** Closes what is open at once, and opens the policy change that stops the rest. One failing does not stop the other. */
export async function revoke(ports: Ports, given: RevokeOptions): Promise<Revocation> {
  if (holdsCredential(JSON.stringify([given.revoked, given.reason]), ports.secrets))
    throw new CannotTell("That looks like a credential, which git would keep. Give a name or an id.");
  const view = await survey(ports);
  const policy = await lastPolicyOf(ports, view);
  assertForge(ports, policy);
  const proposers = given.revoked.proposers.map((name) => ({ name, known: knownAs(policy, name) }));
  const revoked = { ...given.revoked, proposers: proposers.map(({ name, known }) => known ?? bareName(name)) };
  const options = { ...given, revoked };
  const { pullRequests } = await ports.forge();
  const closing = pullRequests && (await orError(() => closeAll(ports, pullRequests, { ...view, policy }, options)));
  const closures = closing instanceof Error ? [closing] : (closing ?? []);
  const change = await orError(() => proposePolicy(ports, view, options));
  return {
    revoked,
    unknown_proposers: proposers.filter(({ known }) => known === undefined).map(({ name }) => name),
    closed: closures.flatMap((each) => (each instanceof Error ? [] : { number: each.number, url: each.url })),
    policy:
      change instanceof Error
        ? { status: "failed" }
        : change
          ? { status: "proposed", ...change }
          : { status: "in_force" },
    errors: [...closures, change].flatMap((each) => (each instanceof Error ? each.message : [])),
  };
}

/** A bot's name is easily typed without its suffix, and would then revoke nobody. */
function knownAs({ proposers }: Policy, given: string): string | undefined {
  const names = Object.entries(proposers ?? {}).flatMap(([name, { identities }]) => [name, ...all(identities)]);
  const find = (wanted: string) => names.find((name) => sameId(bareName(name), bareName(wanted)));
  return find(given) ?? find(`${given}[bot]`);
}

async function closeAll(
  ports: Ports,
  pullRequests: PullRequests,
  { main, policy }: { main: string; policy: Policy },
  { revoked, reason }: RevokeOptions,
): Promise<(PullRequest | Error)[]> {
  const asked = { ...policy, revoked };
  const isTheirs = ({ author }: PullRequest) => {
    const names = proposersFor(policy, author.id, { isOwner: false }).map(({ name }) => name);
    return revokedAs(asked, "proposers", [author.id, ...names]) !== undefined;
  };
  const open = await pullRequests.listOpen(Infinity);
  const around = {
    main,
    policy,
    codeowners: await codeownersAt(ports.repository, main),
    directory: emptyDirectory(),
  };
  const byContent = revoked.sessions.length + revoked.requests.length > 0;
  const known = new Set(byContent ? await byKnownProposers(ports, open, around) : []);
  const suspects = open.filter((each) => isTheirs(each) || known.has(each));
  await ports.repository.fetchPullRequests(suspects.map(({ number }) => number));
  const results = await concurrently(suspects, async (pullRequest) => {
    const closed = await orError(async () => {
      const changes = await netChangeOf(ports, pullRequest.head, main);
      // A proposer's pull requests that are only code are none of our business.
      const guarded = !pullRequest.headBranch.startsWith(BRANCHES) && changes.some(({ path }) => isGuardedPath(path));
      const matches = isTheirs(pullRequest)
        ? guarded || changes.some(({ path }) => isEnvelopePath(path))
        : requestsIn(await submissionsIn(ports, changes, () => pullRequest.author)).some(
            (request) => revocations(asked, [], request).length > 0,
          );
      if (!matches) return [];
      await pullRequests.close(pullRequest.number);
      const said = await orError(() => pullRequests.comment(pullRequest.number, closingComment(revoked, reason)));
      if (said instanceof Error) ports.progress(said.message);
      return [pullRequest];
    });
    return closed instanceof Error
      ? [new Error(`Pull request ${pullRequest.number} is still open. ${closed.message}`)]
      : closed;
  });
  return results.flat();
}

/** Undefined if the policy revokes all of it already. */
async function proposePolicy(
  ports: Ports,
  view: View,
  { revoked, reason, author }: RevokeOptions,
): Promise<Submitted | undefined> {
  const policy = policyOf(view);
  const lacking = (given: Policy, key: keyof Revoked) =>
    revoked[key].filter((id) => revokedAs(given, key, [id]) === undefined);
  const more = {
    proposers: lacking(policy, "proposers"),
    sessions: lacking(policy, "sessions"),
    requests: lacking(policy, "requests"),
  };
  if (REVOCABLE.every((key) => more[key].length === 0)) return undefined;
  const { file } = policy.source;
  const [text = ""] = await readTexts(ports.repository, view.main, [file]);
  const edited = withRevoked(text, more);
  const loaded = loadPolicy(file, new TextEncoder().encode(edited));
  if (!loaded.ok || REVOCABLE.some((key) => lacking(loaded.value, key).length > 0)) {
    const ids = listed(Object.values(more).flat(), "and");
    throw new CannotTell(`Add ${ids} under revoked in ${file} by hand. ${loaded.ok ? "" : described(loaded.findings)}`);
  }
  return submit(ports, view, {
    branch: `${BRANCHES}${sha256(canonicalJson(more)).slice(0, 12)}`,
    title: revocationTitle(more),
    body: revocationBody(more, reason),
    files: new Map([[file, edited]]),
    author,
  });
}
