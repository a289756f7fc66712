import type { Decision } from "../../domain/decide/decision.ts";
import type { World } from "../../domain/decide/world.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Sample } from "../../domain/samples.ts";

export interface PolicyChange {
  findings: Finding[];
  loosenings: string[];
}

export interface CardData {
  decisions: Decision[];
  /** Absent where there is no envelope. */
  world?: World;
  policyChange?: PolicyChange;
  /** The commit that the card covers. Absent for files in a work tree. */
  head?: string;
  readAt: string;
  /** Other open pull requests, by the key of a target that they change. */
  others?: ReadonlyMap<string, number[]>;
  samples?: Sample[] | Error;
  /** Where the whole card can be read, if a comment cannot hold it. */
  wholeUrl?: string;
}
