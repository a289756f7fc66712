/// <reference lib="esnext.disposable" />
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Faults } from "./faults.ts";

const reversed = (_key, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;

/**
 * The loopback server that an adapter talks to. It logs each request and injects faults, and leaves the rest to
 * `backend.answer`, which is a double or a real service.
 */
export async function startFront(backend) {
  const { type, tokens, project, environments } = backend;
  const faults = new Faults();
  const requests = [];
  const violations = [];

  async function answer(request) {
    if (faults.answer) return faults.answer;
    if (faults.rateLimited > 0) {
      faults.rateLimited--;
      return backend.rateLimited(faults.rateLimitMs);
    }
    if (request.method === "GET") return faults.readsFail ? { status: 503, body: {} } : backend.answer(request);
    if (faults.approvalRequired) return backend.approvalRequired;
    if (faults.take("loseNextWrite")) return undefined;
    await faults.take("beforeNextWrite")?.();
    const reply = await (faults.storesSomethingElse ? storeSomethingElse(request) : backend.answer(request));
    await faults.take("afterNextWrite")?.();
    if (faults.take("failReadBack")) faults.readsFail = true;
    return faults.take("loseNextReply") ? undefined : reply;
  }

  function storeSomethingElse(request) {
    const body = request.body && structuredClone(request.body);
    return body && backend.distort(body) ? backend.answer({ ...request, body }) : { status: 200, body: {} };
  }

  const server = createServer(async (incoming, response) => {
    const { method, url: path, headers } = incoming;
    try {
      const sent = await text(incoming);
      const token = Object.keys(tokens).find((role) => tokens[role] === headers.authorization) ?? "other";
      const request = { method, path, token, body: sent ? JSON.parse(sent) : undefined };
      requests.push(request);
      const reply = await answer({ ...request, headers, afterTest: () => faults.take("afterNextTest")?.() });
      if (!reply) return void response.destroy();
      const echoes = faults.echoToken && (method !== "GET" || reply.status >= 400);
      const body = echoes ? { ...reply.body, message: `Sent with ${headers.authorization}` } : reply.body;
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body, faults.reverseKeys ? reversed : undefined));
    } catch (error) {
      violations.push(`${method} ${path}: ${String(error)}`);
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  return {
    /** The provider's `type` in a policy. */
    type,
    url,
    /** `{ read, write }`. The read token cannot write. */
    tokens,
    /** The service's project, and its name for each of the policy's environments. */
    remote: { project, environments },
    faults,
    /** Every request so far, as `{ method, path, token: "read" | "write" | "other", body }`. Empty it with `splice(0)`. */
    requests,
    /** The requests that could have changed something, or that carried the write token. */
    writes: () => requests.filter(({ method, token }) => method !== "GET" || token === "write"),
    /** What an adapter for the policy's project `shop` is built from. */
    settings: (environment = "production") => ({
      url,
      project: "shop",
      environment,
      remote: { project, environments },
      credentials: {
        read: { token: tokens.read, variable: "READ_TOKEN" },
        write: { token: tokens.write, variable: "WRITE_TOKEN" },
      },
    }),
    /** Calls the service's API as an administrator, past the log and the faults. Throws unless it succeeds. */
    async callByHand(method, path, body?) {
      const reply = await backend.answer({ method, path, body, token: "hand", headers: {}, afterTest() {} });
      if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
      return reply.body;
    },
    /** Throws if a request broke the server, or the service's API description. */
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
      await backend.stop?.();
      if (violations.length > 0)
        throw new Error(`The ${type} test server saw:\n${[...new Set(violations)].join("\n")}`);
    },
  };
}
