const NUMBER = "0|[1-9]\\d{0,14}";
const IDENTIFIER = `(?:${NUMBER}|\\d*[A-Za-z-][0-9A-Za-z-]*)`;
const PRERELEASE = `${IDENTIFIER}(?:\\.${IDENTIFIER})*`;
const SUFFIX = `(?:-(${PRERELEASE}))?(?:\\+[0-9A-Za-z-]+(?:\\.[0-9A-Za-z-]+)*)?`;

/** A semantic version as a condition states it. Its numbers have at most 15 digits, so they compare exactly. */
export const VERSION_PATTERN = `^(${NUMBER})\\.(${NUMBER})\\.(${NUMBER})${SUFFIX}$`;

/** Applications also report versions as `v1.2.3`, `1.2` and `1`, which flagd accepts too. */
const REPORTED = new RegExp(`^[vV]?(${NUMBER})(?:\\.(${NUMBER})(?:\\.(${NUMBER})${SUFFIX})?)?$`);
const MAX_LENGTH = 256;

/** Negative when `one` precedes `other` in Semantic Versioning 2.0.0, zero when neither does, NaN for other text. */
export function compareVersions(one: string, other: string): number {
  const a = one.length <= MAX_LENGTH && REPORTED.exec(one);
  const b = REPORTED.exec(other);
  if (!a || !b) return NaN;
  for (const part of [1, 2, 3]) {
    const order = +(a[part] ?? 0) - +(b[part] ?? 0);
    if (order) return order;
  }
  return a[4] && b[4] ? comparePrereleases(a[4].split("."), b[4].split(".")) : +!a[4] - +!b[4];
}

function comparePrereleases(one: string[], other: string[]): number {
  const at = one.findIndex((identifier, index) => identifier !== other[index]);
  const a = one[at];
  const b = other[at];
  if (!a || !b) return one.length - other.length;
  const isNumber = /^\d+$/.test(a);
  if (isNumber !== /^\d+$/.test(b)) return isNumber ? -1 : 1;
  return isNumber ? +a - +b : a < b ? -1 : 1;
}
