import { LEDGER_BRANCH, publishedPath } from "../published.ts";
import { isRecord } from "../record.ts";
import type { Source, SourceRequest } from "./source.ts";

/** Reads a copy of the published file from a URL, with `If-None-Match`. */
export function urlSource(url: string | URL, options: { headers?: Record<string, string> } = {}): Source {
  const address = new URL(url);
  return (request) => download(address, options.headers ?? {}, request);
}

export interface GitHubSourceOptions {
  /** `owner/name`. */
  repository: string;
  /** Needs to read the repository's contents. Give a function for a token that expires. */
  token?: string | (() => string | Promise<string>);
  /** For GitHub Enterprise Server: `https://HOST/api/v3`. */
  apiUrl?: string;
}

/** Reads the published file from a repository's ledger branch, with `If-None-Match`. */
export function githubSource({ repository, token, apiUrl = "https://api.github.com" }: GitHubSourceOptions): Source {
  if (!/^[\w.-]+\/[\w.-]+$/.test(repository)) throw new TypeError('repository must be like "acme/flags".');
  return async (request) => {
    const path = publishedPath(encodeURIComponent(request.project), encodeURIComponent(request.environment));
    const address = new URL(`${apiUrl.replace(/\/$/, "")}/repos/${repository}/contents/${path}`);
    address.searchParams.set("ref", LEDGER_BRANCH);
    const secret = typeof token === "function" ? await token() : token;
    const headers = {
      // The default media type leaves out the content of a file over 1 MB.
      accept: "application/vnd.github.raw+json",
      "user-agent": "flagwright-runtime",
      ...(secret && { authorization: `Bearer ${secret.trim()}` }),
    };
    return download(address, headers, request);
  };
}

async function download(address: URL, headers: Record<string, string>, request: SourceRequest): ReturnType<Source> {
  const { validator, signal } = request;
  // A query string may hold a credential, and the messages of `fetch` quote URLs and header values.
  const place = address.origin + address.pathname;
  const unreachable = (error: unknown): never => {
    throw new Error(`Could not read ${place}: ${nameOf(error)}.`);
  };
  const conditional = validator ? { ...headers, "if-none-match": validator } : headers;
  const response = await fetch(address, { headers: conditional, signal }).catch(unreachable);
  const text = await response.text().catch(unreachable);
  if (response.status === 304 && validator) return "unchanged";
  if (response.status !== 200) throw new Error(`${place} answered ${response.status}.${hintFor(response)}`);
  return { text, validator: response.headers.get("etag") ?? undefined };
}

function nameOf(error: unknown): string {
  const cause = error instanceof Error && error.cause;
  return isRecord(cause) && typeof cause.code === "string" ? cause.code : "the request failed";
}

function hintFor({ status, headers }: Response): string {
  if (status === 429 || headers.get("x-ratelimit-remaining") === "0") return " The rate limit is used up.";
  if (status === 401 || status === 403) return " Check the credential.";
  return status === 404 ? " Check the project and environment, and that the credential can read them." : "";
}
