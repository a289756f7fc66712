import { isDeepStrictEqual as same } from "node:util";
import { AGENT, DAY, isLive, isOutside, JUNIOR, MAX_STEP } from "../cast.ts";
import { approvalOf, ownersOf, type Facts } from "./approval.ts";
import { changed, dependsOn, partOf, sameServed, servedIn, takesAway, type State } from "./flags.ts";
import type { Model } from "./model.ts";

export interface Case extends Facts {
  envelope: any;
  /** Codes that follow from how the file got there. */
  route: string[];
  /** Before the pull request's own changes, and with them. */
  base: State;
  live: State;
  model: Model;
}

export interface Verdict {
  status: "write" | "no_change" | "stale" | "needs_review" | "rejected";
  codes: string[];
  change?: {
    before: State;
    after: State;
    serves: boolean;
    switchOff: boolean;
    approval: ReturnType<typeof approvalOf>;
  };
}

/** Who may ask for this, and what has been revoked. */
export function admission(given: Omit<Case, "base" | "live" | "model">): string[] {
  const { key, envelope, policy, landing, route } = given;
  const author = landing.author.id;
  const name =
    author === AGENT ? "agent" : author === JUNIOR ? "junior" : ownersOf(given).includes(author) ? "owners" : undefined;
  const { proposers, sessions, requests } = policy.revoked;
  const revoked =
    proposers.includes(name) ||
    proposers.includes(author) ||
    sessions.includes(envelope.agent?.session) ||
    requests.includes(envelope.request_id);
  const outOfScope = name === "junior" && !(key.endsWith("/alpha") && envelope.operation.endsWith("_boolean_flag"));
  return [...route, ...codesWhere({ revoked, "unknown-proposer": name === undefined, "not-allowed": outOfScope })];
}

const codesWhere = (tests: Record<string, unknown>) => Object.keys(tests).filter((code) => tests[code]);

/** The status that the docs promise for a valid envelope that is no repeat, taken alone. */
export function verdictOn(given: Case): Verdict {
  const { key, envelope, base, live, model } = given;
  const parent = model.applied.get(envelope.parent_request_id);
  const operation = parent?.operation ?? envelope.operation;
  const { revision, ...expected } = envelope.expected;
  const admitted = admission(given);
  if (parent && !same(partOf(operation, parent.after), expected))
    return { status: "rejected", codes: [...admitted, "rollback-mismatch"] };

  const metadataOnly = operation === "set_flag_metadata";
  const serves = !metadataOnly && operation !== "acknowledge_state";
  const moved = revision !== base.revision && !(metadataOnly && (revision === null || parent));
  const stale = moved || (base.revision !== null && !same(partOf(operation, base), expected));
  const usable = stale || parent || ["archive_flag", "acknowledge_state"].includes(operation);
  if (live.archived && !usable) return { status: "rejected", codes: [...admitted, "flag-archived"] };

  const before = !stale ? live : asSeen(operation, live, expected, parent);
  const after =
    parent && serves ? { ...before, ...servedIn(parent.before) } : changed(operation, before, envelope.requested);
  const { metadata } = after;
  const switchOff = serves && takesAway(before, after) && metadata?.kind !== "permission";
  const approval = approvalOf(given, { metadata, switchOff });
  const change = { before, after, serves, switchOff, approval };
  const owesPaperwork = isLive(key) && serves && !switchOff && !parent;
  const codes = [
    ...admitted,
    ...codesWhere({
      "denied-by-rule": key.endsWith("/pay") && operation === "set_flag_value",
      "missing-required":
        owesPaperwork && (!envelope.impact || (!envelope.agent && !ownersOf(given).includes(given.landing.author.id))),
      "not-a-kill":
        !stale &&
        !parent &&
        after.metadata?.tools &&
        after.flag?.enabled &&
        after.flag.percentage === 0 &&
        before.flag?.enabled &&
        before.flag.percentage > 0,
      "step-too-large": owesPaperwork && oversteps(given, before, after),
      "missing-field": !stale && metadataOnly && metadata.kind === undefined,
      "not-approved": given.landing.via !== "push" && approval.state === "missing",
    }),
    ...(after.archived && !before.archived && !stale ? earlyArchive(given) : []),
  ];
  if (codes.length > 0) return { status: "rejected", codes, change };
  if (approval.state === "lapsed") return { status: "needs_review", codes: ["approval-lapsed"], change };
  const held = model.of(key).hold;
  if (held && !switchOff && !["acknowledge_state", "retreat_variant"].includes(envelope.operation))
    return { status: "needs_review", codes: ["on-hold"], change };
  if (stale)
    return parent
      ? { status: "needs_review", codes: ["edited-since"], change }
      : { status: "stale", codes: ["stale"], change };
  const idle =
    operation === "acknowledge_state"
      ? !held && !model.of(key).drifted
      : operation !== "retreat_variant" && sameServed(before, after) && same(before.metadata, after.metadata);
  return { status: idle ? "no_change" : "write", codes: [], change };
}

/** A stale request is judged on what its proposer saw. */
function asSeen(operation: string, live: State, expected: any, parent: any): State {
  if (operation === "create_flag") return { revision: null };
  if (parent) return operation === "set_flag_metadata" ? live : { ...live, ...servedIn(parent.after) };
  return ["retreat_variant", "archive_flag"].includes(operation) ? live : changed(operation, live, expected);
}

function oversteps({ key, model, now }: Case, before: State, after: State) {
  const [from, to] = [before.flag?.percentage ?? 0, after.flag?.percentage ?? 0];
  if (!before.flag && after.metadata?.kind !== "release") return false;
  const past = [
    from,
    ...model
      .of(key)
      .steps.filter(({ at }) => now - at < DAY)
      .map((step) => step.from),
  ];
  if (to > from) return to - Math.min(...past) > MAX_STEP;
  return to < from && after.metadata?.kind === "permission" && Math.max(...past) - to > MAX_STEP;
}

function earlyArchive({ key, live: { flag }, model, now }: Case) {
  const ended = !flag.enabled || flag.percentage === 0 || flag.percentage === 100;
  return codesWhere({
    "has-dependents":
      !isOutside(key) && [...model.targets].some(([other, { state }]) => dependsOn(other, state).includes(key)),
    "rollout-unfinished": !ended,
    "archive-too-early": ended && now < model.of(key).changedAt + DAY,
  });
}
