import { AUDIT_FOLDER } from "../../domain/ledger/layout.ts";
import type { Repository } from "../ports/repository.ts";

/** More would live long enough to wait for a full collection, and fewer would cost a blobless clone more fetches. */
const SEGMENTS_AT_ONCE = 4;

/** A commit's audit segments, a few in memory at a time. The next few are read while these are worked on. */
export async function* segmentsOf(
  repository: Repository,
  commit: string,
  order: "oldest-first" | "newest-first" = "oldest-first",
): AsyncGenerator<{ path: string; bytes: Uint8Array }> {
  const files = await repository.list(commit, `${AUDIT_FOLDER}/`);
  if (order === "newest-first") files.reverse();
  const read = (start: number) => {
    const batch = repository.contents(files.slice(start, start + SEGMENTS_AT_ONCE));
    // A reader may stop early, and leave a batch unawaited.
    batch.catch(() => {});
    return batch;
  };
  for (let [start, next] = [0, read(0)]; start < files.length; start += SEGMENTS_AT_ONCE) {
    const contents = await next;
    next = read(start + SEGMENTS_AT_ONCE);
    for (const [index, content] of contents.entries()) {
      // git waits whenever its pipe is full, so the pipe is emptied between segments.
      await new Promise(setImmediate);
      yield {
        path: files[start + index]?.path ?? "",
        bytes: content instanceof Uint8Array ? content : Uint8Array.of(10),
      };
    }
  }
}
