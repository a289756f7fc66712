import { asError } from "../runtime/error.ts";

/** Far below what GitHub and the providers allow at once. */
const AT_ONCE = 8;

export async function concurrently<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  // Unlike an array's own iterator, this one closes when a worker fails, so that the others stop too.
  const queue = items.entries().drop(0);
  const worker = async () => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(AT_ONCE, items.length) }, worker));
  return results;
}

/** A failure as a value, so that one change's "could not tell" stops no other. */
export async function orError<Result>(work: () => Promise<Result>): Promise<Result | Error> {
  try {
    return await work();
  } catch (error) {
    return asError(error);
  }
}
