import type { McpServer } from "@modelcontextprotocol/server";
import { Optional, Partial, Unsafe, type Static, type TSchema } from "typebox";
import { closed, Moment, nullable, RequestId, text } from "../../domain/document/schema-parts.ts";
import { CLAIMS } from "../../domain/envelope-schema.ts";
import { isForward, OPERATIONS, type ForwardName } from "../../domain/operations/index.ts";
import { FIELDS, Part } from "../../domain/part.ts";
import type { Abilities } from "../../pipeline/abilities.ts";
import { propose, proposeRollback, type Proposed } from "../../pipeline/propose.ts";
import { DECIDE_AGAIN, proposedEnding } from "../proposed.ts";
import { deliveryFor } from "../proposer.ts";
import type { Wired } from "../wiring.ts";
import type { Answer } from "./answer.ts";
import { inputOf, Key, targetOf } from "./input.ts";

export interface Agent extends Abilities {
  /** From whoever launched the server. It is no tool's argument, so the model cannot choose it. */
  session: string;
  env: NodeJS.ProcessEnv;
}

const WORDS = {
  reason: Optional(CLAIMS.reason),
  impact: CLAIMS.impact,
  correlation_id: CLAIMS.correlation_id,
  task: CLAIMS.agent.properties.task,
};
const revision = text("the revision string that get_flag gave, on which you decided", 500);

/** What all proposing tools share. Each operation narrows it. */
const Arguments = closed({
  flag: Key,
  revision: Optional(nullable(revision)),
  requested: Optional(Part),
  expected: Optional(Part),
  remove_rule: Optional({ ...FIELDS.rule_id, description: "with requested.rule null: the id of the rule to remove" }),
  ...WORDS,
  rollback_when: Optional(text("what would call for undoing it")),
  rollback_at: Optional({
    ...Moment,
    description: "for a temporary change, when to propose undoing it, as 2027-03-01T18:00:00Z",
  }),
});

const WAIT =
  "Nothing has changed yet. A code owner must merge it: never merge or approve it yourself. Follow it with get_request_status.";
const ADVICE: Record<Proposed["status"], string> = {
  proposed: WAIT,
  already_proposed: `The same change is already waiting, under this request_id. ${WAIT}`,
  no_change: "The flag is already as wanted, so nothing was proposed.",
  repeat: "This request already has its result.",
  stale: `Nothing was proposed. ${DECIDE_AGAIN}`,
  refused:
    "Nothing was proposed. The findings say why, and what to do. An option --some-name is the argument some_name.",
  unknown: "Nothing was proposed, because it could not be checked. Try again later.",
};
const annotations = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };

function argumentsOf(name: ForwardName): TSchema {
  const operation = OPERATIONS[name];
  const { remove_rule, rollback_when, rollback_at } = Arguments.properties;
  const creating = name === "create_flag";
  return closed({
    flag: Key,
    ...(!creating && {
      revision: operation.creates
        ? nullable({ ...revision, description: "the revision that get_flag gave, or null if there is nothing yet" })
        : revision,
    }),
    ...(Object.keys(operation.requested.properties).length > 0 && { requested: operation.requested }),
    // Metadata does not move the revision, so only the old fields can tell that someone else changed them.
    ...(operation.changes === "metadata" && {
      expected: closed(Partial(closed(operation.expected.properties)).properties, {
        description: "the old value that you saw of each requested field; one that is left out was not set",
      }),
    }),
    ...(name === "replace_targeting_rule" && { remove_rule }),
    ...WORDS,
    reason: CLAIMS.reason,
    ...(operation.changes === "served" && { rollback_when, ...(!creating && { rollback_at }) }),
  });
}

export function addProposingTools(server: McpServer, answer: Answer, { grants, identity, session, env }: Agent): void {
  const described = (summary: string, patterns: string[]) =>
    `${summary} This only proposes it, for a code owner to approve. Allowed on ${patterns.slice(0, 20).join(", ")}.`;
  const sending = async (ports: Wired, given: Omit<Static<typeof Arguments>, "flag">) => {
    const {
      reason,
      impact,
      task,
      correlation_id: correlationId,
      rollback_when: rollbackWhen,
      rollback_at: rollbackAt,
    } = given;
    const claims = { reason, impact, task, correlationId, rollbackWhen, rollbackAt, session };
    return { claims, delivery: await deliveryFor(ports, env, { pr: true, as: identity }) };
  };
  // `next` holds the owner's commands, which are not the agent's to run.
  const told = (proposed: Proposed, ports: Wired) =>
    proposedEnding(proposed, ports, { next: undefined, advice: ADVICE[proposed.status] }).json;

  for (const [operation, patterns] of grants) {
    if (!isForward(operation)) continue;
    const inputSchema = inputOf(Unsafe<Static<typeof Arguments>>(argumentsOf(operation)));
    const description = described(OPERATIONS[operation].summary, patterns);
    server.registerTool(`propose_${operation}`, { description, inputSchema, annotations }, (given) =>
      answer(async (ports) => {
        const { flag, requested = {}, remove_rule: ruleId } = given;
        const unset =
          operation === "set_flag_metadata" ? Object.keys(requested).map((key) => [key, null] as const) : [];
        const expected = { ...Object.fromEntries(unset), ...given.expected, revision: given.revision ?? null };
        const wish = { target: targetOf(flag), operation, requested, ruleId, expected };
        return told(await propose(ports, wish, await sending(ports, given)), ports);
      }),
    );
  }

  const undoable = grants.get("rollback_boolean_flag") ?? grants.get("rollback_change");
  if (undoable === undefined) return;
  const what = grants.has("rollback_change") ? "change" : "switch";
  server.registerTool(
    "propose_rollback",
    {
      description: described(`Undo an applied ${what}, provided that nobody has edited the flag since.`, undoable),
      inputSchema: inputOf(closed({ parent_request_id: RequestId, ...WORDS })),
      annotations,
    },
    (given) =>
      answer(async (ports) =>
        told(await proposeRollback(ports, given.parent_request_id, await sending(ports, given)), ports),
      ),
  );
}
