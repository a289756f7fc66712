import * as Type from "typebox";
import { AnyJson, maybe } from "../http/shape.ts";

const Clause = Type.Object({
  attribute: Type.String(),
  op: Type.String(),
  values: Type.Array(AnyJson),
  negate: Type.Boolean(),
  contextKind: Type.Optional(Type.String()),
});
export type Clause = Type.Static<typeof Clause>;

const Rollout = Type.Object({
  variations: Type.Array(Type.Object({ variation: Type.Integer(), weight: Type.Integer() })),
  bucketBy: Type.Optional(Type.String()),
  contextKind: Type.Optional(Type.String()),
  seed: Type.Optional(Type.Number()),
  experimentAllocation: Type.Optional(AnyJson),
});
export type Rollout = Type.Static<typeof Rollout>;

const Serve = Type.Object({ variation: Type.Optional(Type.Integer()), rollout: Type.Optional(Rollout) });
export type Serve = Type.Static<typeof Serve>;

const StoredRule = Type.Object({
  ...Serve.properties,
  _id: Type.Optional(Type.String()),
  description: Type.Optional(Type.String()),
  disabled: Type.Optional(Type.Boolean()),
  trackEvents: Type.Optional(Type.Boolean()),
  clauses: Type.Array(Clause),
});
export type StoredRule = Type.Static<typeof StoredRule>;

const Targets = Type.Object({
  values: Type.Array(Type.String()),
  variation: Type.Integer(),
  contextKind: Type.Optional(Type.String()),
});
export type Targets = Type.Static<typeof Targets>;

const Prerequisite = Type.Object({ key: Type.String(), variation: Type.Integer() });
export type Prerequisite = Type.Static<typeof Prerequisite>;

const Config = Type.Object({
  on: Type.Boolean(),
  version: Type.Integer(),
  salt: Type.String(),
  offVariation: maybe(Type.Integer()),
  fallthrough: Serve,
  rules: Type.Optional(Type.Array(StoredRule)),
  targets: Type.Optional(Type.Array(Targets)),
  contextTargets: Type.Optional(Type.Array(Targets)),
  prerequisites: Type.Optional(Type.Array(Prerequisite)),
});
export type Config = Type.Static<typeof Config>;

export const StoredFlag = Type.Object({
  key: Type.String(),
  archived: Type.Boolean(),
  creationDate: Type.Number(),
  temporary: Type.Boolean(),
  tags: Type.Array(Type.String()),
  variations: Type.Array(Type.Object({ value: AnyJson })),
  maintainerTeamKey: Type.Optional(Type.String()),
  _maintainer: Type.Optional(Type.Object({ email: Type.String() })),
  environments: Type.Record(Type.String(), Config),
});
export type StoredFlag = Type.Static<typeof StoredFlag>;

const Keyed = Type.Object({ key: Type.String() });

export const DependentFlags = Type.Object({
  items: Type.Array(Type.Object({ key: Type.String(), environments: Type.Array(Keyed) })),
});

const SegmentRule = Type.Object({
  clauses: Type.Array(Clause),
  weight: Type.Optional(Type.Integer()),
  rolloutContextKind: Type.Optional(Type.String()),
  bucketBy: Type.Optional(Type.String()),
});
export type SegmentRule = Type.Static<typeof SegmentRule>;

const ContextKeys = Type.Object({
  values: Type.Optional(Type.Array(Type.String())),
  contextKind: Type.Optional(Type.String()),
});
export type ContextKeys = Type.Static<typeof ContextKeys>;

export const StoredSegment = Type.Object({
  key: Type.String(),
  version: Type.Integer(),
  creationDate: Type.Number(),
  rules: Type.Array(SegmentRule),
  included: Type.Optional(Type.Array(Type.String())),
  excluded: Type.Optional(Type.Array(Type.String())),
  includedContexts: Type.Optional(Type.Array(ContextKeys)),
  excludedContexts: Type.Optional(Type.Array(ContextKeys)),
  unbounded: Type.Optional(Type.Boolean()),
  _external: Type.Optional(Type.String()),
  _flags: Type.Optional(Type.Array(Keyed)),
});
export type StoredSegment = Type.Static<typeof StoredSegment>;

export function pageOf<Item extends Type.TSchema>(item: Item) {
  return Type.Object({ items: Type.Array(item), totalCount: Type.Optional(Type.Integer()) });
}
