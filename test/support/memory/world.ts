import { generateKey, signerFrom } from "../../../src/domain/ledger/keys.ts";
import { apply } from "../../../src/pipeline/apply/apply.ts";
import { beginLedger } from "../../../src/pipeline/begin-ledger.ts";
import { policyAt } from "../../../src/pipeline/files.ts";
import type { Ports } from "../../../src/pipeline/ports/index.ts";
import { proposeRollback } from "../../../src/pipeline/propose.ts";
import { create, filesOf, keyOf } from "../envelopes.ts";
import { MemoryForge } from "./forge.ts";
import { LEDGER, MemoryGit } from "./git.ts";
import { MemoryProvider } from "./provider.ts";

export const AGENT = "release-agent[bot]";
export const POLICY = "policies/flagwright.json";
export const START = Date.UTC(2027, 0, 4, 12);
export const signer = signerFrom(generateKey());

export interface MemoryOptions {
  /** Edits the policy in place. `storefront` is built in, and `outside` is on the provider. */
  policy?: (policy: any) => void;
  codeowners?: string;
  /** Built-in flags to start with, at revision 1: a name, and what differs from `NEW_FLAG`. */
  flags?: Record<string, object>;
}

/** For `policy`. In a live environment a pull request may otherwise make one change. */
export const allowSets = ({ rules }: any) => void rules.push({ max_changes_per_pull_request: 10 });

export type MemoryWorld = Awaited<ReturnType<typeof startMemoryWorld>>;

/** The real pipeline on ports in memory. A merge and its apply take milliseconds. */
export async function startMemoryWorld({ codeowners = "* @maria\n", ...options }: MemoryOptions = {}) {
  let now = START;
  const clock = () => now;
  const git = new MemoryGit(clock);
  // Each act gets a second of its own, since only what came after the last push counts.
  const forge = new MemoryForge(git, () => new Date((now += 1000)).toISOString().replace(".000", ""));
  const provider = new MemoryProvider();
  const policy: any = {
    forge: "github",
    projects: {
      storefront: { provider: { type: "builtin" }, environments: { staging: { live: false }, production: {} } },
      outside: { provider: { type: "launchdarkly" }, environments: { production: {} } },
    },
    proposers: {
      agent: { identities: [AGENT], allow: [{ flags: ["*/*/*"], operations: ["*"] }] },
      owners: { code_owners: true, allow: [{ flags: ["*/*/*"], operations: ["*"] }] },
    },
    rules: [],
    approval: { allow_self: false },
    revoked: { proposers: [], sessions: [], requests: [] },
  };
  options.policy?.(policy);
  const keys = {
    format: 1 as const,
    ledger: "in-memory",
    keys: [{ id: signer.id, public_key: signer.publicKey, from_seq: 1 }],
  };
  forge.push("admin", {
    [POLICY]: JSON.stringify(policy),
    "policies/ledger-keys.json": JSON.stringify(keys),
    CODEOWNERS: codeowners,
  });

  /** New for each run, as a job's are. */
  const ports = (): Ports => ({
    repository: git,
    forgeName: "github",
    forge: async () => forge.port,
    providers: { at: async () => provider, missingCredential: () => undefined },
    signer: async () => signer,
    clock,
    pause: async () => {},
    secrets: [],
    progress() {},
  });
  const loaded = await policyAt(git, git.tip());
  if (!loaded.ok) throw new Error(JSON.stringify(loaded.findings));
  await beginLedger(ports(), { keys, policy: loaded.value, main: git.tip() });

  /** Past any stray commits. */
  const sealedTip = () =>
    git.firstParents(git.tip(LEDGER)).findLast(({ message }) => message.includes("Flagwright-Seal"))!.id;
  const world = {
    git,
    forge,
    provider,
    ports,
    now: clock,
    advance: (ms: number) => void (now += ms),
    /** Opens a pull request with envelopes or files, and gives its number. */
    open: (given: any, { by = AGENT } = {}) => forge.open(by, filesOf(given)),
    merge: (number: number, { by = "maria" } = {}) => forge.merge(number, by),
    editPolicy: (edit: (policy: any) => void) => {
      edit(policy);
      forge.push("admin", { [POLICY]: JSON.stringify(policy) });
    },
    /** `more` replaces ports for this run. */
    apply: (more: Partial<Ports> = {}) => apply({ ...ports(), ...more }),
    /** Opens, merges and applies. Gives every result. */
    landAll: async (given: any, { proposer = AGENT, by = "maria" } = {}): Promise<any[]> => {
      forge.merge(world.open(given, { by: proposer }), by);
      const { results, errors } = await world.apply();
      if (errors.length > 0) throw new Error(errors.join("\n"));
      return results;
    },
    land: async (given: any, more = {}) => (await world.landAll(given, more))[0],
    /** The file that `rollback` would write. */
    rollbackOf: async (parent: string, id?: string) => {
      const files: Record<string, string> = {};
      const workspace: any = {
        changes: async () => [],
        write: async (path: string, text: string) => (files[path] = text),
      };
      await proposeRollback(ports(), parent, { id, claims: {}, delivery: { to: { workspace } } });
      return files;
    },
    /** A JSON file of the ledger, or undefined. */
    ledgerFile: (path: string, commit = sealedTip()) => JSON.parse(git.text(commit, path) ?? "null") ?? undefined,
    /** The ledger's snapshot of a flag: `{ revision, flag, metadata }`. */
    get: (name: string) => world.ledgerFile(`state/${keyOf(name)}.json`)?.snapshot,
    lines: (commit = sealedTip()) =>
      [...git.filesAt(commit).keys()]
        .filter((path) => path.startsWith("audit/"))
        .sort()
        .flatMap((path) => git.text(commit, path)!.trimEnd().split("\n")),
    entries: (): any[] => world.lines().map((line) => JSON.parse(line)),
  };
  for (const [name, fields] of Object.entries(options.flags ?? {})) {
    const result = await world.land(create(name, fields));
    if (result.status !== "applied") throw new Error(JSON.stringify(result));
  }
  return world;
}
