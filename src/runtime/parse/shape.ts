import { isRecord } from "../record.ts";

/** Says what is wrong with outside data, as a path and a complaint, or nothing when it fits. */
export type Shape = (value: unknown) => string | undefined;

export function expecting(what: string, test: (value: unknown) => boolean): Shape {
  return (value) => {
    if (test(value)) return undefined;
    return ` must be ${what}, but is ${value === undefined ? "missing" : JSON.stringify(value).slice(0, 40)}`;
  };
}

const TIME =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3])(?::[0-5]\d){2}(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

export const anyJson = expecting("JSON", (value) => value !== undefined);
export const text = expecting("a string", (value) => typeof value === "string");
export const truth = expecting("true or false", (value) => typeof value === "boolean");
export const number = expecting("a number", Number.isFinite);
export const amount = expecting("a number from 0", (value) => isUpTo(Number.MAX_SAFE_INTEGER, value));
export const percentage = expecting("from 0 to 100", (value) => isUpTo(100, value));
export const time = expecting("an RFC 3339 time", (value) => typeof value === "string" && TIME.test(value));
export const record = expecting("an object", isRecord);
const list = expecting("a list", Array.isArray);

function isUpTo(most: number, value: unknown): boolean {
  return typeof value === "number" && value >= 0 && value <= most;
}

export function oneOf(...choices: readonly unknown[]): Shape {
  return expecting(choices.join(" or "), (value) => choices.includes(value));
}

export function optional(shape: Shape): Shape {
  return (value) => (value === undefined ? undefined : shape(value));
}

/** Other keys are allowed, so that a later release can add some. */
export function fields(shapes: Record<string, Shape>): Shape {
  const keys = Object.keys(shapes);
  return (value) => (isRecord(value) ? firstProblem(keys, (key) => shapes[key]?.(value[key])) : record(value));
}

export function recordOf(shape: Shape): Shape {
  return (value) => (isRecord(value) ? firstProblem(Object.keys(value), (key) => shape(value[key])) : record(value));
}

export function listOf(shape: Shape): Shape {
  return (value) =>
    Array.isArray(value) ? firstProblem([...value.keys()], (index) => shape(value[index])) : list(value);
}

/** Puts a problem, if there is one, under a key. */
export function at(key: string | number, problem: string | undefined): string | undefined {
  return problem === undefined ? undefined : `.${key}${problem}`;
}

function firstProblem<Key extends string | number>(keys: Key[], problemAt: (key: Key) => string | undefined) {
  for (const key of keys) {
    const problem = problemAt(key);
    if (problem) return at(key, problem);
  }
  return undefined;
}

/** Throws a TypeError that names the first field that does not fit. */
export function assertShape<T>(shape: Shape, value: unknown, name: string): asserts value is T {
  const problem = shape(value);
  if (problem) throw new TypeError(`${name}${problem}.`);
}
