import { messageOf } from "../../domain/cannot-tell.ts";

export interface Purpose {
  /** Completes "Could not …". */
  to: string;
  /** Completes "the token needs …". */
  needs: string;
}

/** The status that GitHub answered with. Undefined if no answer came. */
export function statusOf(error: unknown): number | undefined {
  if (!(error instanceof Error) || !("response" in error) || error.response === undefined) return undefined;
  return "status" in error && typeof error.status === "number" ? error.status : undefined;
}

/** Whether GitHub says that this token may not see the thing, which trying again will not change. */
export function isHidden(error: unknown): boolean {
  const status = statusOf(error);
  return (status === 403 || status === 404) && !isRateLimit(error);
}

export function explainFailure({ to, needs }: Purpose, error: unknown): string {
  const status = statusOf(error);
  const said = messageOf(error).replace(/ - https:\/\/docs\.github\.com\S*$/, "");
  // A gateway's error can be a whole page of HTML.
  const detail = said.trimStart().startsWith("<") ? "an error page" : said;
  const cause = status === undefined ? `no answer from GitHub (${detail})` : `GitHub answered ${status} (${detail})`;
  return `Could not ${to}: ${cause}.${fixFor(error, needs)}`;
}

function fixFor(error: unknown, needs: string): string {
  const status = statusOf(error);
  if (isRateLimit(error)) return " Run it again when the rate limit has reset.";
  if (isHidden(error)) return ` Either it does not exist, or the token needs ${needs}.`;
  if (status === 401) return " The token is wrong or has expired.";
  return status === undefined || status >= 500 ? " Run it again later." : "";
}

function isRateLimit(error: unknown): boolean {
  return statusOf(error) === 429 || (statusOf(error) === 403 && /rate limit/i.test(messageOf(error)));
}
