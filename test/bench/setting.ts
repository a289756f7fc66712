import { installPeers } from "./peers.ts";
import { flagsRepository } from "./repositories.ts";

export type Setting = ReturnType<typeof settingIn>;

/** What the measurements share. Each part is made when it is first asked for. */
export function settingIn(home: string) {
  return {
    home,
    peers: () => installPeers(home),
    small: () => flagsRepository(home, { flags: 10, revisions: 1 }),
    /** 10,000 flags and no history. */
    wide: () => flagsRepository(home, { flags: 10_000, revisions: 1 }),
    /** 10,000 flags and 100,000 entries. */
    long: () => flagsRepository(home, { flags: 10_000, revisions: 10 }),
    million: () => flagsRepository(home, { flags: 10_000, revisions: 100 }),
  };
}
