import { redact } from "../../domain/credentials.ts";
import type { ProviderSettings } from "../../pipeline/ports/provider.ts";

export const MASK = "[redacted]";
const MAX_EXCERPT_LENGTH = 2000;
/** No service issues a shorter token, and masking a common word would corrupt what is read. */
const MIN_SECRET_LENGTH = 8;

/** Masks both tokens, however a service echoes them: whole, URL-encoded, or without Unleash's scope prefix. */
export function redactorFor({ read, write }: ProviderSettings["credentials"]): (text: string) => string {
  const secrets = [read.token, write.token]
    .flatMap((token) => (token === undefined ? [] : spellingsOf(token.trim())))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((one, other) => other.length - one.length);
  return (text) => secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

function spellingsOf(token: string): string[] {
  return [token, encodeURIComponent(token), JSON.stringify(token).slice(1, -1), token.replace(/^.*[.:]/, "")];
}

/** Bounded, and with no half of a surrogate pair left by the cut. It masks first, as a cut token is not recognised. */
export function excerptOf(given: string, maxLength = MAX_EXCERPT_LENGTH): string {
  const text = redact(given);
  const cut = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return cut.replaceAll(/\p{Surrogate}/gu, "\uFFFD");
}
