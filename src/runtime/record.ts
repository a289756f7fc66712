export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Names come from outside, so one like `constructor` must not find what every object inherits. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

interface Store<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value under a key, made and stored if there is none. */
export function ensure<Key, Value>(store: Store<Key, Value>, key: Key, make: (key: Key) => Value): Value {
  let value = store.get(key);
  if (value === undefined) store.set(key, (value = make(key)));
  return value;
}

/** Remembers a result for as long as its argument lives. The argument must not change afterwards. */
export function cached<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => ensure(results, key, compute);
}
