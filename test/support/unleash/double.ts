import { randomUUID } from "node:crypto";
import { matchRoute, Rejection, replyFrom } from "../flag-service/routing.ts";
import { startUnleashFront } from "./front.ts";
import { unleashRoutes } from "./routes.ts";
import { UnleashStore } from "./store.ts";

/** Unleash 7.6.5 in memory. The tests that run against it run against the real one too, which keeps it true. */
export async function startUnleashDouble({ environments = { production: "production", staging: "development" } } = {}) {
  const routes = unleashRoutes(new UnleashStore(Object.values(environments)));

  return startUnleashFront({
    environments,
    tokens: { read: "user:double-read-token", write: "*:*.double-write-token" },
    answer(request) {
      const { handle, params, query } = matchRoute(routes, request);
      const authorized = () => {
        if (request.token === "other") throw new Rejection(401, "You must log in to use Unleash.");
        if (request.token === "read" && request.method !== "GET") throw new Rejection(403, "You lack the permission.");
        return handle({ ...request, params, query });
      };
      return replyFrom(authorized, ({ message }) => ({ id: randomUUID(), message }));
    },
  });
}
