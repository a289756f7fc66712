import { place, wholeFile, type Finding } from "../../domain/finding.ts";
import type { Head } from "../../domain/ledger/state.ts";
import { isEnvelopePath } from "../../domain/paths.ts";
import { Fingerprints } from "../../runtime/parse/fingerprints.ts";
import type { Repository, TreeFile } from "../ports/repository.ts";

const FOLDER = "changes/";
const SUBMISSION = '"submission":{"blob":"';
const MAX_NAMED = 50;

const WAITING = {
  code: "not-applied",
  message: "This envelope was merged, and has no outcome yet.",
  fix: "Wait for the apply job, or run flagwright apply. If it had a result, the ledger was rewound: see flagwright recover --help.",
};
const PASSED = {
  code: "unrecorded",
  message: "This envelope was merged, and the ledger's cursor has passed it without an outcome.",
  fix: "It will never be applied. Find out who used the ledger's key, or rewrote the default branch.",
};

export interface Completeness {
  merged: number;
  missing: number;
  /** For the first of the missing. */
  findings: Finding[];
}

/** Learns from the ledger's lines which envelopes have an outcome, keeping eight bytes of each. */
export class Outcomes {
  readonly #blobs: Fingerprints;

  constructor(entries: number) {
    this.#blobs = new Fingerprints(entries);
  }

  /** In a canonical outcome or repeat `type` is last, and nothing after `submission` holds a proposer's keys. */
  see(line: string): void {
    if (!line.endsWith('"type":"outcome"}') && !line.endsWith('"type":"repeat"}')) return;
    const at = line.lastIndexOf(SUBMISSION) + SUBMISSION.length;
    if (line.includes('"merged":true', at)) this.#blobs.add(line.slice(at, line.indexOf('"', at)));
  }

  /** Holds them against the envelopes on the default branch, apart from those that were there when the ledger began. */
  async against(repository: Repository, main: string, { began, cursors }: Head): Promise<Completeness> {
    let [merged, missing] = [0, 0];
    if (began !== null) {
      // This deepens a shallow clone as far as is needed.
      if ((await repository.commit(began)) === undefined) await repository.forkPoint(began, main);
      for await (const files of repository.listing(began, FOLDER)) for (const { blob } of files) this.#blobs.add(blob);
    }
    const named: TreeFile[] = [];
    for await (const files of repository.listing(main, FOLDER)) {
      for (const file of files.filter(({ path }) => isEnvelopePath(path))) {
        merged++;
        if (this.#blobs.add(file.blob) && ++missing <= MAX_NAMED) named.push(file);
      }
    }
    const paths = named.map(({ path }) => path);
    const passed = cursors.floor === null || missing === 0 ? [] : await repository.find(cursors.floor, paths);
    const findings = named.flatMap(({ path, blob }, index) =>
      place(wholeFile(path), [passed[index]?.blob === blob ? PASSED : WAITING]),
    );
    return { merged, missing, findings };
  }
}
