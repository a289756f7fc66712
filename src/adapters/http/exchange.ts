import ky from "ky";
import { CannotTell, messageOf } from "../../domain/cannot-tell.ts";
import type { Call } from "../../domain/served.ts";
import type { Access, ProviderSettings } from "../../pipeline/ports/provider.ts";
import { excerptOf, redactorFor } from "./redaction.ts";
import { fits, ServiceError } from "./shape.ts";

const TIMEOUT_MS = 20_000;
const MAX_DETAIL_LENGTH = 300;

export interface Service {
  /** For messages. */
  name: string;
  url: string;
  credentials: ProviderSettings["credentials"];
  headers?: Record<string, string>;
}

export interface ServiceRequest extends Omit<Call, "method"> {
  method: Call["method"] | "GET";
  headers?: Record<string, string>;
}

/** `body` is redacted. Without a `status` no whole reply came, and `body` says why. */
export interface Reply {
  status: number | null;
  body: string;
  headers: Headers;
}

export function tokenOf({ name, credentials }: Service, role: Access): string {
  const token = credentials[role].token?.trim();
  if (!token) throw new CannotTell(`There is no ${role} credential for ${name}. Set ${credentials[role].variable}.`);
  return token;
}

/** Sends one request, once. It never follows a redirect, which would hand the credential to another address. */
export async function exchange(service: Service, role: Access, request: ServiceRequest): Promise<Reply> {
  const authorization = tokenOf(service, role);
  const redact = redactorFor(service.credentials);
  try {
    const response = await ky(service.url.replace(/\/+$/, "") + request.path, {
      method: request.method,
      headers: { accept: "application/json", ...service.headers, ...request.headers, authorization },
      json: request.body,
      retry: 0,
      redirect: "manual",
      throwHttpErrors: false,
      // ky's own time-out stops at the headers; a signal covers the body too.
      timeout: false,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, body: redact(await response.text()), headers: response.headers };
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    return { status: null, body: redact(messageOf(cause)), headers: new Headers() };
  }
}

export function succeeded({ status }: Reply): boolean {
  return status !== null && status >= 200 && status < 300;
}

export function jsonOf({ body }: Reply): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** A sentence or two on a reply that was not a success, with the fix where the status tells it. */
export function describeFailure(service: Service, role: Access, reply: Reply): string {
  const json = jsonOf(reply);
  const detail = excerptOf((fits(ServiceError, json) && json.message) || reply.body, MAX_DETAIL_LENGTH);
  if (reply.status === null) return `${service.name} did not answer (${detail}).`;
  const answer = `${service.name} answered ${reply.status}${detail && ` (${detail})`}.`;
  if (reply.status === 401 || reply.status === 403) {
    return `${answer} Check the token in ${service.credentials[role].variable} and its permissions.`;
  }
  const redirected = reply.status >= 300 && reply.status < 400;
  return redirected ? `${answer} Redirects are not followed: put the final address in the policy.` : answer;
}
