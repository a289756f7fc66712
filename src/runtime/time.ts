export const HOUR_MS = 3_600_000;

const TIMESTAMP = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))?$/;

/** NaN unless the text is a date (midnight UTC) or a time with a zone: `Date.parse` alone guesses, by local time. */
export function timeMs(text: string): number {
  return TIMESTAMP.test(text) ? Date.parse(text) : NaN;
}
