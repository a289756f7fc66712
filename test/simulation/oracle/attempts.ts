import { deepStrictEqual as equal, ok } from "node:assert";
import { keyIn, MINUTE } from "../cast.ts";
import type { Scene, Submission } from "./entries.ts";
import { sameServed, servedIn } from "./flags.ts";

const LEASE_MS = 10 * MINUTE;

/** Checks an attempt's outcome against what the provider really answered, and carries it out on the model. */
export function judgeSettled(
  entry: any,
  { envelope, entry: attempt, verdict }: Submission,
  { model, push, witness }: Scene,
) {
  const [id, key, change] = [envelope.request_id, keyIn(envelope), verdict!.change!];
  const known = model.of(key);
  const owner = model.owners.get(id)!;
  equal([entry.final, entry.attempt_seq], [true, owner.seq], "an attempt was settled twice");
  owner.seq = entry.seq;
  const own = push.job === attempt.job;
  const sent = witness.sent.find(({ requestId }) => requestId === id);
  const reading = push.readings.get(key);
  const execution = !own ? "unknown" : (sent?.execution ?? "not_attempted");
  ok(
    own || Date.parse(entry.at) >= Date.parse(attempt.at) + LEASE_MS,
    "another run settled an attempt within its lease",
  );
  ok(own || reading, "an abandoned attempt was settled without a reading");
  equal(entry.execution, execution, "the execution is not what the provider answered");

  const matches = reading && sameServed(reading.served, change.after);
  const raced = Number(reading?.revision) > Number(envelope.expected.revision ?? 100) + 1;
  const allowed =
    execution === "not_attempted"
      ? ["failed"]
      : !reading
        ? ["unverified"]
        : execution === "refused"
          ? sameServed(reading.served, change.before)
            ? ["failed"]
            : [matches && change.before.flag ? "no_change" : "stale"]
          : matches
            ? [raced ? "diverged" : "applied"]
            : [execution === "accepted" ? "diverged" : "unverified"];
  ok(allowed.includes(entry.status), `the status should be ${allowed.join(" or ")}`);
  if (sent && reading)
    equal(servedIn(entry.observed), servedIn(reading.served), "the observed state is not the read-back");

  if (entry.status === "applied") {
    const metadata = change.before.flag ? known.state.metadata : change.after.metadata;
    model.apply(key, envelope, { before: change.before, after: { ...change.after, metadata } }, Date.parse(entry.at));
    known.drifted = false;
  } else if (entry.status === "unverified" || entry.status === "diverged") {
    known.hold = true;
    model.retreat(key, envelope);
    if (!change.before.flag && reading?.revision !== null)
      known.state = { ...known.state, metadata: change.after.metadata };
  }
}

/** Invariants 2 and 3, from the provider's side. */
export function judgeWrites({ world, witness, submissions }: Pick<Scene, "world" | "witness" | "submissions">) {
  const attemptOf = (id: string) =>
    submissions.find(({ entry }) => entry?.type === "attempt" && entry.request_id === id);
  for (const { requestId, job, at, ledger } of witness.sent) {
    const attempt = attemptOf(requestId)?.entry;
    ok(
      attempt && world.git.ancestors(ledger).has(attempt.commit),
      `${requestId} was written before its attempt was pushed`,
    );
    ok(
      attempt.job === job && at <= Date.parse(attempt.at) + LEASE_MS / 2,
      `${requestId} was written outside its lease`,
    );
    equal(witness.sent.filter((each) => each.requestId === requestId).length, 1, `${requestId} was sent twice`);
  }
  for (const { requestId, met, effective } of world.provider.writes) {
    if (effective && world.provider.guarantee === "atomic")
      equal(
        met,
        attemptOf(requestId)!.envelope.expected.revision,
        `${requestId} overwrote what its proposer had not seen`,
      );
  }
}
