import type { IncomingMessage, ServerResponse } from "node:http";
import { paramsOf, Rejection } from "../flag-service/routing.ts";
import type { Failure } from "./faults.ts";
import { issueRoutes } from "./issue-routes.ts";
import { pullRoutes } from "./pull-routes.ts";
import { repositoryRoutes } from "./repository-routes.ts";
import { type Call, found, type Route } from "./route.ts";
import { secretRoutes } from "./secret-routes.ts";
import { settingsRoutes } from "./settings-routes.ts";
import { hasScope, type State } from "./state.ts";

export const routes = [...pullRoutes, ...issueRoutes, ...repositoryRoutes];
export const setupRoutes = [...settingsRoutes, ...secretRoutes];

interface Reply {
  status: number;
  body: unknown;
  headers?: Record<string, string>;
}

/** Answers one REST request, and gives what passed for the spec check. */
export async function serveRest(state: State, request: IncomingMessage, bytes: Buffer, response: ServerResponse) {
  const { method = "GET", headers } = request;
  const url = new URL(request.url ?? "", state.url);
  const path = url.pathname.replace(/^\/api\/v3/, "");
  const { route, params } = routeFor(`${method} ${path}`);
  const query = Object.fromEntries(url.searchParams);
  const body = bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined;
  const user = state.userWith(headers.authorization);

  const answer = async (): Promise<Reply> => {
    try {
      if (!user) throw new Rejection(401, "Bad credentials");
      const call = { state, user, params, query, body };
      const result = await admitted(found(route), call).answer(call);
      if (Array.isArray(result)) return pageOf(result, url, state.faults.pageSize, found(route));
      return { status: route?.status ?? (method === "POST" ? 201 : 200), body: result };
    } catch (error) {
      if (error instanceof Rejection) return errorReply(error.status, error.message);
      throw error;
    }
  };

  const failure = takeFailure(state, `${method} ${path}${url.search}`);
  if (failure?.afterEffect) await answer();
  const reply = failure ? failedReply(failure) : await answer();
  state.requests.push({ method, path: path + url.search, status: reply.status, login: user?.login, body });
  if (failure?.answer === "hang_up") response.destroy();
  else {
    response.writeHead(reply.status, { "content-type": "application/json; charset=utf-8", ...reply.headers });
    response.end(failure?.answer === "cut_short" ? '[{"id":' : JSON.stringify(reply.body));
  }
  return { name: route?.name ?? `${method} ${path}`, headers, params, query, body, reply: failure ? undefined : reply };
}

function routeFor(line: string) {
  for (const route of [...routes, ...setupRoutes]) {
    const params = paramsOf(route.name, line);
    if (params) return { route, params };
  }
  return { params: {} };
}

function admitted(route: Route, { state, user, params }: Call) {
  const repository = params.repo ? `${params.owner}/${params.repo}` : state.repository;
  const visibleFork = !state.faults.forksHidden && state.pulls.some(({ source }) => source === repository);
  const own = repository.toLowerCase() === state.repository.toLowerCase();
  if (own ? user.permission === "none" : !(visibleFork && route.name.endsWith("/activity"))) {
    throw new Rejection(404, "Not Found");
  }
  if (route.admin && user.permission !== "admin") throw new Rejection(403, "Must have admin rights to Repository.");
  const level = route.name.startsWith("GET") ? "read" : "write";
  if (route.scopes?.every((scope) => !hasScope(user, scope, level))) {
    throw new Rejection(403, "Resource not accessible by integration");
  }
  return route;
}

function pageOf(items: { id?: number }[], url: URL, limit: number, { cursors, wrapped }: Route): Reply {
  const { per_page = "30", page = "1", after } = Object.fromEntries(url.searchParams);
  const size = Math.min(+per_page, limit);
  const start = cursors ? items.findIndex(({ id }) => String(id) === after) + 1 : (+page - 1) * size;
  const body = items.slice(start, start + size);
  const next = new URL(url);
  next.searchParams.set(cursors ? "after" : "page", String(cursors ? body.at(-1)?.id : +page + 1));
  const headers = start + size < items.length ? { link: `<${next.href}>; rel="next"` } : undefined;
  return { status: 200, body: wrapped ? { total_count: items.length, [wrapped]: body } : body, headers };
}

function takeFailure(state: State, line: string) {
  const failure = state.faults.failures.find(({ on, times }) => times !== 0 && (on?.test(line) ?? true));
  if (failure?.times) failure.times -= 1;
  return failure;
}

function failedReply({ answer, message = "Server Error", waitSeconds = 3600 }: Failure): Reply {
  switch (answer) {
    case "rate_limit": {
      // The client compares this with its own real time, whatever the server's clock says.
      const reset = String(Math.floor(Date.now() / 1000) + waitSeconds);
      const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
      return { ...errorReply(403, "API rate limit exceeded for installation."), headers };
    }
    case "secondary_rate_limit":
      return {
        ...errorReply(429, "You have exceeded a secondary rate limit."),
        headers: { "retry-after": `${waitSeconds}` },
      };
    case "hang_up":
      return { status: 0, body: null };
    case "cut_short":
      return { status: 200, body: null };
    default:
      return errorReply(answer, message);
  }
}

function errorReply(status: number, message: string): Reply {
  const detail = status === 422 ? { message: "Validation Failed", errors: [{ code: "custom", message }] } : { message };
  return { status, body: { ...detail, documentation_url: "https://docs.github.com/rest" } };
}
