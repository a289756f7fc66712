const NUMBER = "0|[1-9]\\d{0,14}";
const IDENTIFIER = `(?:${NUMBER}|\\d*[A-Za-z-][0-9A-Za-z-]*)`;
const PRERELEASE = `${IDENTIFIER}(?:\\.${IDENTIFIER})*`;
const BUILD = "[0-9A-Za-z-]+(?:\\.[0-9A-Za-z-]+)*";

/** A semantic version as a condition states it. Its numbers have at most 15 digits, so they compare exactly. */
export const VERSION_PATTERN = `^(${NUMBER})\\.(${NUMBER})\\.(${NUMBER})(?:-(${PRERELEASE}))?(?:\\+${BUILD})?$`;

const FULL = new RegExp(VERSION_PATTERN);
const SHORT = new RegExp(`^(${NUMBER})(?:\\.(${NUMBER}))?$`);
const MAX_LENGTH = 256;

export interface Version {
  core: number[];
  prerelease: string[];
}

/** Also reads `v1.2.3`, `1.2` and `1`, as flagd does, since applications report their version in those forms. */
export function parseVersion(text: string): Version | undefined {
  const bare = text[0] === "v" || text[0] === "V" ? text.slice(1) : text;
  const parts = bare.length > MAX_LENGTH ? null : (FULL.exec(bare) ?? SHORT.exec(bare));
  if (!parts) return undefined;
  return {
    core: [Number(parts[1]), Number(parts[2] ?? 0), Number(parts[3] ?? 0)],
    prerelease: parts[4]?.split(".") ?? [],
  };
}

/** Negative when `one` precedes `other` in Semantic Versioning 2.0.0, and zero when neither does. */
export function compareVersions(one: Version, other: Version): number {
  return (
    compareLists(one.core, other.core, (a, b) => a - b) ||
    Number(one.prerelease.length === 0) - Number(other.prerelease.length === 0) ||
    compareLists(one.prerelease, other.prerelease, compareIdentifiers)
  );
}

function compareLists<T>(one: T[], other: T[], compare: (a: T, b: T) => number): number {
  for (let index = 0; ; index++) {
    const a = one[index];
    const b = other[index];
    if (a === undefined || b === undefined) return one.length - other.length;
    const order = compare(a, b);
    if (order !== 0) return order;
  }
}

function compareIdentifiers(one: string, other: string): number {
  if (one === other) return 0;
  const oneIsNumber = /^\d+$/.test(one);
  if (oneIsNumber !== /^\d+$/.test(other)) return oneIsNumber ? -1 : 1;
  return oneIsNumber ? Number(one) - Number(other) : one < other ? -1 : 1;
}
