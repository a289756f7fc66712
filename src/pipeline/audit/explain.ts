import { isStale } from "../../domain/decide/change-of.ts";
import { undoOf } from "../../domain/decide/rollback.ts";
import { isOfRequest, requestIdIn, type RequestEntry } from "../../domain/ledger/search.ts";
import { isProblem } from "../../domain/operations/operation.ts";
import { decisiveIn, type Story } from "../../views/audit-story.ts";
import type { Ports } from "../ports/index.ts";
import { entriesOf } from "./log.ts";
import { auditView } from "./tips.ts";

/** One change with all that was recorded of it and of its rollbacks. A rollback's id gives its parent's story. */
export async function explain(ports: Ports, id: string): Promise<Story | undefined> {
  const { ledger } = await auditView(ports);
  const { state } = ledger;
  const recorded = async (each: string) => {
    await ledger.loadRequests([each]);
    const record = state.request(each);
    const seq = record?.owner?.seq ?? record?.latest;
    await ledger.loadEntries(seq === undefined ? [] : [seq]);
    const entry = seq === undefined ? undefined : state.entry(seq);
    return entry && isOfRequest(entry) ? entry : undefined;
  };
  const asked = await recorded(id);
  if (asked === undefined) return undefined;
  const root = requestIdIn((asked.parent_request_id && (await recorded(asked.parent_request_id))) || asked);

  const found: RequestEntry[] = [];
  for await (const entries of entriesOf(ports, ledger, { family: root })) found.push(...entries.filter(isOfRequest));
  const requests = Map.groupBy(found, requestIdIn);
  const entries = requests.get(root) ?? [asked];
  const target = decisiveIn(entries)?.target;
  await ledger.loadAround([], target ? [target] : []);
  const now = target && state.record(target);
  const undo = undoOf(state, root);
  return {
    entries,
    rollbacks: [...requests].filter(([each]) => each !== root).map(([, own]) => own),
    now,
    undoable: !isProblem(undo) && now !== undefined && !isStale(undo, undo, now.snapshot),
  };
}
