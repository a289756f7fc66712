/** Keeps each key's first answer. Given promises, callers that come at once share one request. */
export function remember<Value>(): (key: string, find: () => Value) => Value {
  const known = new Map<string, Value>();
  return (key, find) => {
    const value = known.get(key) ?? find();
    known.set(key, value);
    return value;
  };
}
