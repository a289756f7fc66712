import { HOUR_MS } from "../runtime/time.ts";

export const MINUTE_MS = 60_000;
export const DAY_MS = 24 * HOUR_MS;

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const YEAR_FIRST = /^(?<year>\d{4})[-/.](?<month>\d{1,2})[-/.](?<day>\d{1,2})/;
const DAY_FIRST = /^(?<day>\d{1,2})[ -](?<month>[a-z]{3,9})\.?,?[ -](?<year>\d{4})/i;
const MONTH_FIRST = /^(?<month>[a-z]{3,9})\.? (?<day>\d{1,2}),? (?<year>\d{4})/i;
const TIME_OF_DAY = /^[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)$/i;
const DURATION = /^(\d{1,5}) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?)$/i;
const UNIT_MS: Record<string, number> = { m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

export function isoTime(ms: number): string {
  return new Date(ms).toISOString().replace(".000Z", "Z");
}

function monthNumber(month: string): number {
  if (/^\d/.test(month)) return Number(month);
  return MONTHS.findIndex((name) => name.toLowerCase().startsWith(month.toLowerCase())) + 1;
}

/**
 * `2027-03-01` for a date and `2027-03-01T18:00:00Z` for a time, from any spelling that has one meaning. Undefined for
 * an impossible date, for day and month as bare numbers before the year, and for a time without an offset.
 */
export function canonicalMoment(spelling: string): string | undefined {
  const text = spelling.trim();
  const match = YEAR_FIRST.exec(text) ?? DAY_FIRST.exec(text) ?? MONTH_FIRST.exec(text);
  if (match === null) return undefined;
  const { year = "", month = "", day = "" } = match.groups ?? {};
  const date = `${year}-${String(monthNumber(month)).padStart(2, "0")}-${day.padStart(2, "0")}`;
  const midnight = Date.parse(date);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(midnight) || !isoTime(midnight).startsWith(date)) return undefined;
  const rest = text.slice(match[0].length);
  if (rest === "") return date;
  const [, time, offsetHours = "+00", offsetMinutes = "00"] = TIME_OF_DAY.exec(rest) ?? [];
  const ms = Date.parse(`${date}T${time}${offsetHours}:${offsetMinutes}`);
  return time === undefined || Number.isNaN(ms) ? undefined : isoTime(ms);
}

/** The first millisecond at which a valid moment has passed. A date alone lasts to the end of that day in UTC. */
export function deadlineMs(moment: string): number {
  const canonical = /^\d{4}-\d\d-\d\d$/.test(moment) ? moment : (canonicalMoment(moment) ?? moment);
  return Date.parse(canonical) + (canonical.includes("T") ? 0 : DAY_MS);
}

/** NaN unless it is a number and a unit, such as `36h` or `90 days`. */
export function durationMs(duration: string): number {
  const [, amount, unit = ""] = DURATION.exec(duration.trim()) ?? [];
  return Number(amount) * (UNIT_MS[unit.charAt(0).toLowerCase()] ?? NaN);
}
