import type { Signer } from "../../domain/ledger/keys.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import type { Place } from "../../domain/target.ts";
import type { Clock } from "./clock.ts";
import type { Forge } from "./forge.ts";
import type { Provider } from "./provider.ts";
import type { Repository } from "./repository.ts";

export interface Providers {
  /** The outside provider that the default branch's policy names for this place. */
  at(policy: Policy, place: Place): Promise<Provider>;
  /** The variable that should hold the read credential, if it is not set. */
  missingCredential(policy: Policy, place: Place): string | undefined;
}

export interface Ports {
  repository: Repository;
  /** Which kind of evidence this run has. A policy that names the other is never served by it. */
  forgeName: "github" | "git";
  /** Loaded on first use, since most commands never need it. */
  forge(): Promise<Forge>;
  providers: Providers;
  /** Throws `CannotTell` where there is no ledger key. */
  signer(): Promise<Signer>;
  clock: Clock;
  /** Waits by `clock`, where that is not the system's. */
  pause?: (ms: number) => Promise<void>;
  /** The credentials that this process holds, to keep out of every record. */
  secrets: string[];
  progress(message: string): void;
}
