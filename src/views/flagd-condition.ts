import type { AttributeCondition } from "../runtime/condition.ts";
import type { Json, Scalar } from "../runtime/flag.ts";

const SIGNS = { eq: "=", lt: "<", lte: "<=", gt: ">", gte: ">=" };
const DIGITS = "0123456789".split("");
/** flagd-core compiles a list to nested expressions, and a long one overflows its stack. */
const LONGEST_CHAIN = 200;

export function allOf(tests: Json[]): Json {
  return chain("and", tests) ?? true;
}

export function anyOf(tests: Json[]): Json {
  return chain("or", tests) ?? false;
}

export function not(test: Json): Json {
  return { "!": [test] };
}

function chain(operator: "and" | "or", tests: Json[]): Json | undefined {
  if (tests.length < 2) return tests[0];
  if (tests.length <= LONGEST_CHAIN) return { [operator]: tests };
  const half = tests.length >> 1;
  return { [operator]: [tests.slice(0, half), tests.slice(half)].map((part) => chain(operator, part) ?? null) };
}

/** A condition in JsonLogic. That language coerces and has no `typeof`, so each test first works out the type. */
export function attributeLogic(condition: AttributeCondition): Json {
  const actual = { var: literal(condition.attribute.replace(/[\\.]/g, "\\$&")) };
  switch (condition.op) {
    case "in":
      return { in: [actual, condition.values.map(literal)] };
    case "not_in":
      return not(attributeLogic({ ...condition, op: "in" }));
    case "starts_with":
    case "ends_with":
      return anyOf(condition.values.map((value) => ({ [condition.op]: [actual, literal(value)] })));
    case "lt":
    case "lte":
    case "gt":
    case "gte":
      return allOf([...isNumber(actual), { [SIGNS[condition.op]]: [actual, condition.value] }]);
    case "version_eq":
      return version(actual, SIGNS.eq, condition.value);
    case "version_lt":
      return version(actual, SIGNS.lt, condition.value);
    case "version_lte":
      return version(actual, SIGNS.lte, condition.value);
    case "version_gt":
      return version(actual, SIGNS.gt, condition.value);
    case "version_gte":
      return version(actual, SIGNS.gte, condition.value);
    case "before":
      return time(actual, SIGNS.lt, condition.value);
    case "after":
      return time(actual, SIGNS.gt, condition.value);
  }
}

// flagd-core pastes evaluators in with `replaceAll`, which would expand `$&` and its like.
function literal(value: Scalar): Json {
  const parts = typeof value === "string" ? value.split(/(?<=\$)(?=[$&`'])/) : [];
  return parts.length > 1 ? { cat: parts } : value;
}

function isString(actual: Json): Json {
  return { starts_with: [actual, ""] };
}

/** Not a string, not a list, and its text ends in a digit. */
function isNumber(actual: Json): Json[] {
  return [
    not(isString(actual)),
    { in: [actual, { merge: [actual] }] },
    { in: [{ substr: [{ cat: [actual, ""] }, -1] }, DIGITS] },
  ];
}

function version(actual: Json, sign: string, value: string): Json {
  return allOf([isString(actual), { sem_ver: [actual, sign, value] }]);
}

/** flagd has no dates. A date or a UTC time, padded to milliseconds, sorts as text; any other form fails the test. */
function time(actual: Json, sign: string, value: string): Json {
  const hasAt = (index: number, character: string) => ({ "===": [{ substr: [actual, index, 1] }, character] });
  const isDate = hasAt(10, "");
  const padding = { if: [hasAt(19, "Z"), ".000", "00"] };
  const padded = { substr: [{ cat: [{ substr: [actual, 0, -1] }, padding] }, 0, 23] };
  const comparable = { if: [isDate, { cat: [actual, "T00:00:00.000"] }, padded] };
  return allOf([
    isString(actual),
    hasAt(4, "-"),
    hasAt(7, "-"),
    anyOf([isDate, allOf([hasAt(10, "T"), { ends_with: [actual, "Z"] }])]),
    { [sign]: [comparable, new Date(value).toJSON()?.slice(0, -1) ?? ""] },
  ]);
}
