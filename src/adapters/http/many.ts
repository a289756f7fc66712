import { CannotTell } from "../../domain/cannot-tell.ts";
import { ensure } from "../../runtime/record.ts";

export interface Page<Item> {
  items: Item[];
  total: number | undefined;
}

/** Goes by offset, never by a link in the reply, which could name another host. An item can shift and come twice. */
export async function allPages<Item>(
  pageAt: (offset: number) => Promise<Page<Item>>,
  keyOf: (item: Item) => string | number,
): Promise<Item[]> {
  const found = new Map<string | number, Item>();
  for (let offset = 0; ;) {
    const { items, total } = await pageAt(offset);
    const known = found.size;
    for (const item of items) found.set(keyOf(item), item);
    offset += items.length;
    if (total === undefined ? found.size === known : offset >= total) return [...found.values()];
    if (items.length === 0) throw new CannotTell(`A list stopped after ${offset} of its ${total} items. Try again.`);
  }
}

export function chunksOf<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** Reads each key once. */
export function once<Key, Value>(read: (key: Key) => Promise<Value>): (key: Key) => Promise<Value> {
  const started = new Map<Key, Promise<Value>>();
  return (key) => ensure(started, key, read);
}
