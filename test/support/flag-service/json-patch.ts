import { isDeepStrictEqual } from "node:util";
import { Rejection } from "./routing.ts";

/** RFC 6902's test, add, replace and remove, on a copy. A failed test throws `failedTest`. */
export function patched(document, patch, failedTest) {
  const copy = JSON.parse(JSON.stringify(document));
  for (const { op, path, value } of patch) {
    const keys = path
      .split("/")
      .slice(1)
      .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const last = keys.pop();
    const parent = keys.reduce((node, key) => node?.[key], copy);
    if (op === "test") {
      if (!isDeepStrictEqual(parent?.[last], value)) throw failedTest;
      continue;
    }
    if (!parent || (op !== "add" && !(last in parent))) throw new Rejection(400, `Nothing is at ${path}.`);
    const added = op === "remove" ? [] : [structuredClone(value)];
    if (Array.isArray(parent))
      parent.splice(last === "-" ? parent.length : Number(last), op === "add" ? 0 : 1, ...added);
    else if (op === "remove") delete parent[last];
    else parent[last] = added[0];
  }
  return copy;
}
