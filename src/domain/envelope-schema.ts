import { Optional, Partial, String as StringType, Unsafe, type Static, type TSchema } from "typebox";
import { closed, Moment, Name, nullable, oneOf, RequestId, text } from "./document/schema-parts.ts";
import { isForward, OPERATION_NAMES, OPERATIONS, type OperationName } from "./operations/index.ts";
import { Part } from "./part.ts";

const Address = closed(
  { project: Name, environment: Name, name: Name },
  { description: "its project, environment and name" },
);
const revision = nullable(
  StringType({ minLength: 1, maxLength: 500, description: 'the revision that "flagwright get" shows, in quotes' }),
);
const PLAN = { expires_at: Optional(Moment), condition: Optional(text("what would call for the rollback")) };

export const CLAIMS = {
  correlation_id: Optional(text("the incident or ticket", 200)),
  reason: text("why the change is needed", 10_000),
  impact: Optional(text("who is affected, and how", 10_000)),
  agent: Optional(
    closed({ session: Optional(text("the agent's run", 200)), task: Optional(text("what the agent was asked to do")) }),
  ),
};

/** What all envelopes share. Each operation narrows it. */
const Shape = closed({
  $schema: Optional(StringType()),
  request_id: RequestId,
  operation: oneOf(OPERATION_NAMES),
  parent_request_id: Optional(RequestId),
  flag: Optional(Address),
  segment: Optional(Address),
  expected: closed({ revision, ...Part.properties }),
  requested: Optional(Part),
  rollback: Optional(closed({ ...Part.properties, ...PLAN })),
  ...CLAIMS,
  reason: Optional(CLAIMS.reason),
});
export type Envelope = Static<typeof Shape>;

const EITHER_SUBJECT = { flag: Optional(Address), segment: Optional(Address) };

export function envelopeSchema(name: OperationName): TSchema {
  const { $schema, request_id, parent_request_id: _, expected, rollback } = Shape.properties;
  const common = { $schema, request_id, operation: oneOf([name]), ...CLAIMS };
  if (!isForward(name)) {
    const reason = Optional(CLAIMS.reason);
    const parent = { ...common, reason, parent_request_id: RequestId };
    if (name === "rollback_change") return closed({ ...parent, ...EITHER_SUBJECT, expected, requested: Part });
    const { properties } = OPERATIONS.set_boolean_flag.expected;
    return closed({
      ...parent,
      flag: Address,
      expected: closed({ revision, ...properties }),
      requested: closed(properties),
    });
  }
  const operation = OPERATIONS[name];
  const fields = operation.requested.properties;
  return closed({
    ...common,
    ...(operation.changes === "hold" ? EITHER_SUBJECT : { [operation.subject]: Address }),
    expected: closed({ revision, ...operation.expected.properties }),
    requested: Object.keys(fields).length === 0 ? Optional(operation.requested) : operation.requested,
    // Where nothing is replaced, a plan may name any part: a new flag's is to switch it off.
    rollback: operation.creates
      ? rollback
      : Optional(closed({ ...Partial(closed({ ...operation.expected.properties, ...fields })).properties, ...PLAN })),
  });
}

/** For an envelope whose operation is unknown, so that its other faults are reported at once too. */
export const AnyEnvelope = Unsafe<Envelope>({
  ...closed({
    ...Shape.properties,
    expected: Unsafe({}),
    requested: Optional(Unsafe({})),
    rollback: Optional(Unsafe({})),
  }),
});
