import { CannotTell } from "../../domain/cannot-tell.ts";
import { append } from "../../domain/ledger/reduce.ts";
import type { LedgerState } from "../../domain/ledger/state.ts";
import { isoTime } from "../../domain/time.ts";
import { LEDGER_BRANCH } from "../../runtime/published.ts";
import type { Ports } from "../ports/index.ts";
import { survey, type View } from "../survey.ts";
import { writeLedgerCommit } from "./commit.ts";

const MAX_LOST_PUSHES = 40;
/** Past this a view is read again before it is decided on, so that a revocation is seen. */
const VIEW_LIFETIME_MS = 10_000;

const pause = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

export interface Step<Value> {
  /** A fork of the view's ledger state. It is committed if it has entries, or its cursors moved. */
  draft: LedgerState;
  value: Value;
}

/** One run's way to the ledger. A fast-forward push is the compare-and-swap. */
export class LedgerWriter {
  /** What this run mended, each of which must fail the job. */
  readonly alarms: string[] = [];
  readonly #ports: Ports;
  #view: View | undefined;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** The live tips, with the last signed tree put back if foreign commits lie on top of it. */
  async view(): Promise<View> {
    return this.transact(async (view) => ({ draft: view.ledger.state.fork(), value: view }));
  }

  /** Decides on the live tips and commits, and decides again after losing the push. */
  async transact<Value>(step: (view: View) => Promise<Step<Value>>): Promise<Value> {
    for (let lost = 0; lost < MAX_LOST_PUSHES;) {
      const view = await this.#current();
      if (view.ledger.at.foreign.length > 0) {
        if (!(await this.#restore(view))) lost++;
        continue;
      }
      const { draft, value } = await step(view);
      const idle = draft.entries.length === 0 && draft.head.cursors === view.ledger.state.head.cursors;
      if (idle || (await this.#commit(view, draft))) return value;
      // Spread out, or the same runs collide again.
      await (this.#ports.pause ?? pause)(Math.random() * Math.min(50 * ++lost, 1000));
    }
    throw new CannotTell(`Other runs moved ${LEDGER_BRANCH} first, ${MAX_LOST_PUSHES} times in a row.`);
  }

  async #current(): Promise<View> {
    if (this.#view === undefined || this.#ports.clock() - this.#view.readAtMs > VIEW_LIFETIME_MS)
      this.#view = await survey(this.#ports);
    return this.#view;
  }

  async #commit({ ledger }: View, draft: LedgerState): Promise<boolean> {
    const [{ id }, { key }] = [await this.#ports.signer(), ledger.at.seal];
    // Otherwise a new key would vouch for whatever a leaked one had signed, and an old one could sign past its end.
    if (id !== key) {
      throw new CannotTell(
        `The ledger's tip is signed by the key ${key}, and this run has ${id}. Set FLAGWRIGHT_LEDGER_KEY to the key in use, or see flagwright recover --help.`,
      );
    }
    this.#view = undefined;
    return this.#ports.repository.push(
      LEDGER_BRANCH,
      await writeLedgerCommit(this.#ports, ledger, draft),
      ledger.at.tip,
    );
  }

  async #restore(view: View): Promise<boolean> {
    const { commit, foreign } = view.ledger.at;
    const draft = view.ledger.state.fork();
    const foreign_commits = foreign.map(({ id, committer }) => ({ id, committer: committer.slice(0, 200) }));
    const { seq } = append(
      draft,
      { type: "restore", signed_commit: commit ?? "", foreign_commits },
      isoTime(this.#ports.clock()),
    );
    const restored = await this.#commit(view, draft);
    if (restored) {
      const ids = foreign.slice(0, 5).map(({ id }) => id.slice(0, 12));
      this.alarms.push(
        `${LEDGER_BRANCH} had unsigned commits (${ids.join(", ")}). The last signed tree is back, as entry ${seq}. Find out who pushed them.`,
      );
    }
    return restored;
  }
}
