import type { Flag, Json, Segment } from "../runtime/flag.ts";

/** A flag or a segment in one environment. */
export interface Target {
  project: string;
  environment: string;
  name: string;
  type: "flag" | "segment";
}

/** Everything that decides what a target serves, in canonical form. Empty when the target does not exist. */
export interface Served {
  flag?: Flag;
  segment?: Segment;
  /** Whatever an outside provider holds that does not fit the model. It is shown in full and never changed. */
  unmodelled?: { [key: string]: Json };
  archived?: true;
}

export const KINDS = ["release", "experiment", "operational", "permission"] as const;
export type Kind = (typeof KINDS)[number];
export const BINDINGS = ["frozen", "dynamic", "kill_switch"] as const;
export const RETREAT_MANNERS = ["let_finish", "safe_point", "immediate"] as const;

/** What an outside provider said about a target. */
export interface Reading {
  /** Opaque. It moves with every edit, also there and back, and with the flag's segments and prerequisites. */
  revision: string | null;
  served: Served;
  /** The flags, in any environment, that use this segment or have this flag as a prerequisite, direct or not. */
  dependents: Target[];
  /** The same flag in the policy's other environments, and in any other where it is on. */
  siblings: Target[];
  /** The segments that a flag's rules name, also the rules that are not modelled. */
  segments?: string[];
  /** The other environments in which it is on. */
  alsoOn?: string[];
  /** The provider's own type, tags and maintainer, for `import`. */
  suggested?: { kind?: Kind; tags?: string[]; owner?: string };
}

/** One request to an outside provider, as the ledger records it. It holds no credential. */
export interface Call {
  method: "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  body?: Json;
}

/** Why a state is wanted, where that changes how a provider reaches it. */
export type Purpose = "rollback" | "retreat";

export interface Wanted {
  served: Served;
  /** For the provider's own history, where it takes a comment. */
  requestId: string;
  /** Used when a flag is created. */
  kind?: Kind;
  /** A rollback restores what the service held, and so takes no defaults. A retreat may settle for switching off. */
  purpose?: Purpose;
}

/** How a provider would carry out a change, or why it cannot. */
export type Prepared =
  | {
      calls: Call[];
      /** Exactly what the read-back must show. It differs from what was wanted only by what `effects` describes. */
      after: Served;
      /** Side effects, a sentence each, for the card. */
      effects: string[];
      /** The service makes this change in every environment at once. */
      everywhere?: boolean;
    }
  | { refused: string; fix: string };

/** The provider's answer to a write. `unknown` covers a lost reply, a time-out, a 5xx, and calls that stopped half-way. */
export interface Receipt {
  execution: "accepted" | "refused" | "unknown";
  provider_request_id: string | null;
  /** Redacted and cut to a bounded size. */
  replies: { status: number | null; body: string }[];
  /** For people: why it was refused or is unknown. */
  message?: string;
}

/** What a provider promises about a write that meets another. */
export type Guarantee = "atomic" | "conditional_unconfirmed" | "detect_afterwards";
