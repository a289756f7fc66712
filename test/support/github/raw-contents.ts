import type { IncomingMessage, ServerResponse } from "node:http";
import { hasScope, type State } from "./state.ts";

const ROUTE = /^(?:\/api\/v3)?\/repos\/(?<repository>[^/]+\/[^/]+)\/contents\/(?<path>.+)$/;

export function wantsRawContents({ method, headers }: IncomingMessage) {
  return method === "GET" && headers.accept === "application/vnd.github.raw+json";
}

/** A file of the private repository, as itself. Whoever may not read it gets 404, as if it did not exist. */
export async function serveRawContents(
  state: State,
  { url: path = "", headers }: IncomingMessage,
  response: ServerResponse,
) {
  const url = new URL(path, state.url);
  const { repository, path: file } = ROUTE.exec(url.pathname)?.groups ?? {};
  const user = state.userWith(headers.authorization);
  const mayRead =
    repository === state.repository && user && user.permission !== "none" && hasScope(user, "contents", "read");
  const name = `${url.searchParams.get("ref") ?? "HEAD"}:${decodeURIComponent(file)}`;
  const blob = mayRead ? await state.git.git(["rev-parse", "--verify", name]).catch(() => undefined) : undefined;
  const etag = `"${blob}"`;
  const status = headers.authorization && !user ? 401 : !blob ? 404 : headers["if-none-match"] === etag ? 304 : 200;
  state.requests.push({ method: "GET", path, status, login: user?.login, body: undefined });
  const body = status === 200 ? await state.git.run(["cat-file", "blob", blob!]) : undefined;
  response.writeHead(status, blob ? { etag } : {}).end(body);
}
