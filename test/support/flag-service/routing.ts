export class Rejection extends Error {
  status;

  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function found(value, what = "It") {
  if (!value) throw new Rejection(404, `${what} was not found.`);
  return value;
}

/** The parameters of a request line, if it fits a route's name. */
export function paramsOf(name, line) {
  const match = new RegExp(`^${name.replaceAll(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(line);
  return (
    match &&
    Object.fromEntries(Object.entries(match.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]))
  );
}

/** Finds the first of `routes`, which are keyed like "GET /flags/{key}", that takes the request. */
export function matchRoute(routes, { method, path }) {
  const { pathname, searchParams: query } = new URL(path, "http://127.0.0.1");
  for (const [name, handle] of Object.entries(routes)) {
    const params = paramsOf(name, `${method} ${pathname}`);
    if (params) return { name, handle, query, params };
  }
  throw new Error("no such route");
}

/** A handler gives `[status, body]` or throws a `Rejection`. The body is copied, as the wire would. */
export async function replyFrom(handle, errorBody) {
  try {
    const [status, body] = await handle();
    return { status, body: body && JSON.parse(JSON.stringify(body)) };
  } catch (error) {
    if (error instanceof Rejection) return { status: error.status, body: errorBody(error) };
    throw error;
  }
}
