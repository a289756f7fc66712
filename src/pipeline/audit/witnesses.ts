import type { Link } from "../../domain/ledger/entry.ts";
import { witnessIn } from "../../views/result-comment.ts";
import type { Ports } from "../ports/index.ts";

const MAX_COMMENTS = 100;

export type Witness = Pick<Link, "seq" | "hash">;

/** The entries that the latest result comments quote. Undefined with plain git, which has no comments. */
export async function witnessesOn(ports: Ports): Promise<Witness[] | undefined> {
  const comments = await (await ports.forge()).pullRequests?.recentComments(MAX_COMMENTS);
  return comments?.flatMap((comment) => witnessIn(comment) ?? []);
}
