import { deepStrictEqual as equal, ok } from "node:assert";
import type { MemoryWorld } from "../../support/memory/world.ts";
import { DAY, isLive, isOutside, keyIn, MAX_SET } from "../cast.ts";
import type { Witness } from "../jobs.ts";
import { servedIn, type State } from "./flags.ts";
import type { Model } from "./model.ts";
import { admission, verdictOn, type Verdict } from "./verdict.ts";

/** A file that reached the default branch, as git and the forge know it. */
export interface Submission {
  path: string;
  blob: string;
  text: string;
  /** Undefined if it is not JSON. */
  envelope: any;
  route: string[];
  landing: any;
  entry?: any;
  verdict?: Verdict;
}

export interface Scene {
  world: MemoryWorld;
  witness: Witness;
  model: Model;
  submissions: Submission[];
  /** Of the commit that holds the entry. */
  push: NonNullable<ReturnType<Witness["pushes"]["get"]>>;
  policy: any;
  /** The built-in flags before this pull request's first entry of the commit. */
  base: Map<string, State>;
}

const SET_CODES = ["set-refused", "too-many-changes", "same-flag-twice", "request-id-used"];
export const codesIn = (entry: any): string[] =>
  [...new Set<string>((entry.findings ?? []).map(({ code }: any) => code))].sort();
const isGone = ({ world }: Scene, main: string, { path, blob }: Submission) =>
  world.git.filesAt(main).get(path) !== blob;

const isHidden = ({ commits }: any, { witness }: Scene) => commits.some((id: string) => witness.unexplained.has(id));

/** Checks the first entry of a merged submission, and carries it out on the model. */
export function judgeMerged(entry: any, own: Submission, scene: Scene) {
  const { model, push } = scene;
  const { envelope, landing } = own;
  const id = envelope?.request_id;
  const owner = model.owners.get(id);
  const outcome = [entry.status, entry.final];
  equal(entry.envelope, envelope, "the entry does not hold the whole envelope");
  const untraced = codesIn(entry).includes("untraced");
  if (untraced)
    ok(
      isHidden(landing, scene) && Date.parse(entry.at) - Date.parse(landing.at) >= DAY - 1000,
      "tracing was given up early",
    );
  if (entry.status === "withdrawn")
    return ok(isGone(scene, push.main, own) && !entry.final, "it was withdrawn, but not deleted");
  if (owner?.text === own.text)
    return equal([entry.type, entry.first_seq], ["repeat", owner.seq], "a repeat did not get the first result");
  if (owner) return equal(outcome, ["rejected", false], "an id was used again with other content");
  ok(!isGone(scene, push.main, own), "a deleted envelope was not withdrawn");
  if (envelope === undefined)
    return equal(outcome, [untraced ? "needs_review" : "rejected", false], "an unreadable file was not rejected");

  const rival = scene.submissions.find(
    (each) => each.envelope?.request_id === id && !each.entry && !isGone(scene, push.main, each),
  );
  ok(
    !rival || rival.landing === landing || scene.submissions.indexOf(rival) > scene.submissions.indexOf(own),
    "a later envelope took an id",
  );
  ok(entry.type === "attempt" || entry.final, "the first result is not final");
  model.owners.set(id, { text: own.text, seq: entry.seq });
  if (untraced) return;
  equal(entry.proposer.id, landing.author.id, "the proposer is not the pull request's author");
  if (envelope.urgent) return equal(entry.status, "rejected", "an unknown key was not rejected");
  judgeValid(entry, own, scene);
}

function judgeValid(entry: any, own: Submission, scene: Scene) {
  const { model, world, push, policy, base } = scene;
  const { envelope, landing, route } = own;
  const key = keyIn(envelope);
  const now = Date.parse(entry.at);
  const facts = { key, envelope, route, landing, policy, now, codeowners: world.git.text(landing.base, "CODEOWNERS")! };
  const codes = codesIn(entry).filter((code) => !SET_CODES.includes(code));
  const bySet = codes.length < codesIn(entry).length;
  if (bySet) judgeSetRefusal(entry, own, scene);
  if (codesIn(entry).includes("set-refused")) return;

  const twice = ({ landing: other, envelope: each }: Submission) =>
    other === landing && each !== envelope && each && keyIn(each) === key && each.operation !== "set_flag_metadata";
  // The second of two changes to a flag is judged on top of the first, and may be refused for that.
  if (entry.status === "rejected" && scene.submissions.some(twice)) return;

  const reading = push.readings.get(key);
  if (isOutside(key) && admission(facts).length > 0)
    return equal(entry.status, "rejected", "policy let an outside change through");
  const known = model.of(key).state;
  const live = isOutside(key) ? { ...reading.served, revision: reading.revision, metadata: known.metadata } : known;
  const verdict = verdictOn({
    ...facts,
    model,
    live,
    base: isOutside(key) ? live : (base.get(key) ?? { revision: null }),
  });
  const { change } = verdict;
  if (bySet) return;
  own.verdict = verdict;
  // Where it could not be told whether an old act was an owner's, it has lapsed either way.
  if (change?.approval.mayLapse && codes.join() === "approval-lapsed" && verdict.codes.join() === "not-approved")
    return;
  // An acknowledgement may itself be refused, so it lifts no hold for the changes that are decided with it.
  const lifts = (each: Submission) =>
    each.landing === landing && each.envelope?.operation === "acknowledge_state" && keyIn(each.envelope) === key;
  if (codes.join() === "on-hold" && scene.submissions.some(lifts))
    return void (own.verdict = { ...verdict, status: "needs_review" });
  const writes = entry.type === "attempt" || entry.status === "applied";
  equal(
    writes ? "write" : entry.status,
    verdict.status,
    `the status should be ${verdict.status} (${verdict.codes.join()})`,
  );
  // An unreadable team or permission leaves out the findings that turn on it.
  const sure = landing.author.bot && !isOutside(key) && !change?.approval.mayLapse;
  const isTold = (code: string) => sure && !(code === "not-approved" && push.job.unanswered.has("canApprove"));
  equal(codes, verdict.codes.filter((code) => isTold(code) || codes.includes(code)).sort(), "the findings differ");
  if (!change) return;
  if (!writes)
    return equal(
      [servedIn(entry.observed), entry.observed.revision],
      [servedIn(live), live.revision],
      "a refusal lacks the current state",
    );

  ok(
    world.git.text(push.main, "policies/flagwright.json") !== "{" || change.switchOff,
    "a broken policy let a change through",
  );
  equal(entry.switch_off === true, change.switchOff, "it is wrong about being a switch-off");
  const { approvals, self_approved } = entry.authorization;
  const approvers = approvals.map(({ by }: any) => by);
  ok(change.approval.isGivenBy(approvers), "the recorded approvers are not enough, or did not approve");
  equal(self_approved, approvers.includes(landing.author.id), "self-approval is not said");
  if (entry.type === "attempt")
    return equal(servedIn(entry.wanted), servedIn(change.after), "the attempt asks for something else");
  equal(servedIn(entry.observed), servedIn(isOutside(key) ? live : change.after), "applied, but not as observed");
  equal(servedIn(entry.observed), servedIn(change.after), "applied, but not as requested");
  model.apply(key, envelope, change, now);
  equal(entry.observed.metadata, change.after.metadata, "it changed metadata that it did not name");
}

/** A refusal that blames the pull request's other files needs such a file. */
function judgeSetRefusal(entry: any, own: Submission, { submissions }: Scene) {
  const others = submissions.filter((each) => each.landing === own.landing && each !== own);
  const valid = others.flatMap(({ envelope }) => envelope ?? []);
  const reasons: Record<string, boolean> = {
    "set-refused": others.length > 0,
    "too-many-changes": valid.filter((each) => isLive(keyIn(each))).length >= MAX_SET,
    "same-flag-twice": valid.some((each) => keyIn(each) === keyIn(own.envelope)),
    "request-id-used": valid.some((each) => each.request_id === own.envelope.request_id),
  };
  equal(entry.status, "rejected");
  for (const code of codesIn(entry)) ok(reasons[code] ?? true, `${code} has no ground`);
}

/** One pull request's changes to what is served stand or fall together, within the limits. */
export function judgeSet(members: Submission[]) {
  const writes = members.filter(({ verdict }) => verdict?.status === "write" && verdict.change!.serves);
  const keys = writes.map(({ envelope }) => keyIn(envelope));
  ok(
    keys.filter(isLive).length <= MAX_SET && new Set(keys).size === keys.length,
    "a pull request made too many changes",
  );
  const refused = members.filter(({ entry }) =>
    ["rejected", "stale", "needs_review", "withdrawn"].includes(entry.status),
  );
  if (members.some(({ entry }) => codesIn(entry).includes("set-refused")))
    ok(
      refused.some(({ entry }) => !codesIn(entry).includes("set-refused")),
      "a set was refused for nothing",
    );
  const bound = ({ verdict }: Submission) => verdict?.change?.serves && !verdict.change.switchOff;
  const fallen = refused.find(
    (each) => bound(each) || each.envelope === undefined || codesIn(each.entry).includes("set-refused"),
  );
  ok(!fallen || !writes.some(bound), `a set was applied in part, without ${fallen?.path}`);
}
