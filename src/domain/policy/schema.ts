import {
  Boolean as BooleanType,
  Integer,
  Optional,
  Partial,
  String as StringType,
  Union,
  Unsafe,
  Array as ArrayOf,
  type Static,
  type TProperties,
  type TSchema,
} from "typebox";
import { closed, Duration, listOf, Name, nullable, oneOf, Percentage, tagged, text } from "../document/schema-parts.ts";
import { OPERATION_NAMES } from "../operations/index.ts";
import { KINDS } from "../served.ts";

const REQUIRABLE = [
  "correlation_id",
  "impact",
  "rollback",
  "rollback.condition",
  "rollback.expires_at",
  "agent",
  "agent.session",
  "agent.task",
] as const;
export type Requirable = (typeof REQUIRABLE)[number];

const MANY = 10_000;
const optional = <Properties extends TProperties>(properties: Properties) =>
  Partial(closed(properties), { additionalProperties: false });
const mapOf = <Value extends TSchema>(value: Value, keys: TSchema = Name) =>
  Unsafe<Record<string, Static<Value>>>({ type: "object", propertyNames: keys, additionalProperties: value });
const some = <Item extends TSchema>(item: Item) =>
  Union([item, ArrayOf(item, { minItems: 1, maxItems: MANY, description: "a list that is not empty" })]);

const GLOB = "[A-Za-z0-9_.*?{},-]+";
const FlagPattern = StringType({
  pattern: `^${GLOB}/${GLOB}/(_segments/)?${GLOB}$`,
  maxLength: 300,
  description: 'project/environment/name, where * stands for any characters, as in "storefront/*/express_*"',
});
const NameOrFlagPattern = StringType({
  pattern: `^(${GLOB}/${GLOB}/(_segments/)?)?${GLOB}$`,
  maxLength: 300,
  description: 'a name or project/environment/name, where * stands for any characters, as in "express_*"',
});
const Identity = text("a GitHub login, or with forge: git an email address", 200);
const Tag = text("a tag", 100);
const Count = Integer({ minimum: 0, description: "a whole number, 0 or more" });

const Provider = tagged("type", [
  closed({ type: oneOf(["builtin"]) }),
  closed({
    type: oneOf(["unleash", "launchdarkly"]),
    url: Optional(
      StringType({
        pattern: String.raw`^(https://[^\s/@?#]+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?)(/[^\s?#]*)?$`,
        description: "an https:// address with no credential in it (http:// only on this machine)",
      }),
    ),
    project: Optional(text("the project's name in the service", 200)),
  }),
]);

const Environment = optional({ live: BooleanType(), remote: text("the environment's name in the service", 200) });

const Proposer = closed({
  identities: Optional(listOf(Identity, MANY)),
  code_owners: Optional(BooleanType()),
  allow: listOf(closed({ flags: some(FlagPattern), operations: some(oneOf(["*", ...OPERATION_NAMES])) }), MANY),
});

const Rule = optional({
  name: Name,
  when: optional({
    project: some(Name),
    environment: some(Name),
    live: BooleanType(),
    flag: some(NameOrFlagPattern),
    kind: some(oneOf(KINDS)),
    tag: some(Tag),
    operation: some(oneOf(OPERATION_NAMES)),
    proposer: some(Name),
    switch_off: BooleanType(),
  }),
  deny: Union([BooleanType(), text("the reason")]),
  require: some(oneOf(REQUIRABLE)),
  approvals: Count,
  or_all_owners: BooleanType(),
  approvers: some(text('a person or a team, such as "@acme/security"', 200)),
  max_percentage_step: Percentage,
  step_window: Duration,
  max_changes_per_pull_request: Integer({ minimum: 1, description: "a whole number, 1 or more" }),
  high_risk: BooleanType(),
});
export type Rule = Static<typeof Rule>;

/** A key whose items are all commented out is null in YAML. */
const section = <Schema extends TSchema>(schema: Schema) => Optional(nullable(schema));
const Ids = nullable(listOf(text("a name or id, in quotes", 200), MANY));

export const PolicyFile = closed({
  $schema: Optional(StringType()),
  forge: oneOf(["github", "git"]),
  projects: mapOf(closed({ provider: Provider, environments: mapOf(nullable(Environment)) })),
  proposers: section(mapOf(Proposer)),
  rules: section(listOf(Rule, MANY)),
  classify: section(
    listOf(closed({ flags: some(FlagPattern), kind: Optional(oneOf(KINDS)), tags: Optional(some(Tag)) }), MANY),
  ),
  teams: section(mapOf(listOf(Identity, MANY), StringType({ pattern: "^@?[^/]+/[^/]+$", description: "org/team" }))),
  approval: section(optional({ allow_self: BooleanType(), lapse_after: Duration })),
  revoked: section(optional({ proposers: Ids, sessions: Ids, requests: Ids })),
  expiry: section(
    optional({
      warn_before: Duration,
      max_lifetime: optional({ release: Duration, experiment: Duration, operational: Duration, permission: Duration }),
      max_extensions: Count,
      conversation_lifetime: Duration,
      max_flow_flags: Count,
      ignore_code: listOf(text("a glob of files, such as test/**", 300), 1000),
    }),
  ),
});
export type PolicyFile = Static<typeof PolicyFile>;
