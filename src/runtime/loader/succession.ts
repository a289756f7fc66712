import { sameValue } from "../canonical.ts";
import { isOlder } from "../config.ts";
import type { Verified } from "./verify.ts";

/** True if a file is newer than the one held, false if it is the same. Throws if taking it would go back. */
export function supersedes(offered: Verified, held: Verified): boolean {
  // A leaked key can claim any epoch, so a file from after its retirement outranks whatever it signs.
  if (isFromAfter(offered, held)) return true;
  if (isFromAfter(held, offered) || isOlder(offered.config.version, held.config.version)) {
    throw new Error(`The source gave version ${label(offered)}, which is behind ${label(held)}.`);
  }
  if (isOlder(held.config.version, offered.config.version)) return true;
  if (sameValue(offered.config, held.config)) return false;
  throw new Error(`The source gave other flags under the same version, ${label(held)}.`);
}

function isFromAfter({ config }: Verified, { key }: Verified): boolean {
  return config.version.seq > (key.until_seq ?? Infinity);
}

function label({ config: { version } }: Verified): string {
  return `${version.epoch}.${version.seq}`;
}
