import * as Type from "typebox";
import { AnyJson, maybe } from "../http/shape.ts";

const Constraint = Type.Object({
  contextName: Type.String(),
  operator: Type.String(),
  values: Type.Optional(Type.Array(Type.String())),
  value: Type.Optional(AnyJson),
  inverted: Type.Optional(Type.Boolean()),
  caseInsensitive: Type.Optional(Type.Boolean()),
});
export type Constraint = Type.Static<typeof Constraint>;

export const Variant = Type.Object({
  name: Type.String(),
  weight: Type.Number(),
  weightType: Type.Optional(Type.String()),
  stickiness: Type.Optional(Type.String()),
  payload: Type.Optional(Type.Object({ type: Type.String(), value: Type.String() })),
});
export type Variant = Type.Static<typeof Variant>;

export const StoredStrategy = Type.Object({
  id: Type.String(),
  name: Type.String(),
  title: maybe(Type.String()),
  disabled: maybe(Type.Boolean()),
  sortOrder: maybe(Type.Number()),
  parameters: maybe(Type.Record(Type.String(), AnyJson)),
  constraints: maybe(Type.Array(Constraint)),
  segments: maybe(Type.Array(Type.Number())),
  variants: maybe(Type.Array(Variant)),
});
export type StoredStrategy = Type.Static<typeof StoredStrategy>;

const Dependency = Type.Object({
  feature: Type.String(),
  enabled: maybe(Type.Boolean()),
  variants: maybe(Type.Array(Type.String())),
});
export type Dependency = Type.Static<typeof Dependency>;

export const Switch = Type.Object({ enabled: Type.Boolean() });
export const EnvironmentVariants = Type.Object({ variants: Type.Array(AnyJson) });

export const Feature = Type.Object({
  type: maybe(Type.String()),
  dependencies: Type.Array(Dependency),
  children: Type.Array(Type.String()),
  environments: Type.Array(
    Type.Object({
      name: Type.String(),
      enabled: Type.Boolean(),
      strategies: Type.Array(StoredStrategy),
      variants: maybe(Type.Array(AnyJson)),
      releasePlans: maybe(Type.Array(AnyJson)),
    }),
  ),
});
export type Feature = Type.Static<typeof Feature>;

export const FeatureList = Type.Object({
  features: Type.Array(
    Type.Object({
      name: Type.String(),
      tags: maybe(Type.Array(Type.Object({ type: Type.String(), value: Type.String() }))),
    }),
  ),
});

export const Project = Type.Object({ environments: Type.Array(Type.Object({ environment: Type.String() })) });

const StoredSegment = Type.Object({
  id: Type.Number(),
  name: Type.String(),
  description: maybe(Type.String()),
  project: maybe(Type.String()),
  constraints: Type.Array(Constraint),
});
export type StoredSegment = Type.Static<typeof StoredSegment>;

export const SegmentList = Type.Object({ segments: Type.Array(StoredSegment) });

export const SegmentUsers = Type.Object({
  strategies: Type.Array(
    Type.Object({ projectId: Type.String(), featureName: Type.String(), environment: Type.String() }),
  ),
});

const Event = Type.Object({
  id: Type.Number(),
  featureName: maybe(Type.String()),
  data: Type.Optional(AnyJson),
  preData: Type.Optional(AnyJson),
});
export type Event = Type.Static<typeof Event>;

export const EventPage = Type.Object({ events: Type.Array(Event), total: Type.Number() });

export const Caller = Type.Object({ permissions: Type.Array(Type.Object({ permission: Type.String() })) });
