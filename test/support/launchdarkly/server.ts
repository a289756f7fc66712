import { randomUUID } from "node:crypto";
import { startFront } from "../flag-service/front.ts";
import { matchRoute, Rejection, replyFrom } from "../flag-service/routing.ts";
import { launchDarklyByHand } from "./by-hand.ts";
import { launchDarklyRoutes } from "./routes.ts";
import { LaunchDarklyStore, PROJECT } from "./store.ts";
import { DEFAULT_ANSWERS } from "./unknowns.ts";

const CODES = { 401: "unauthorized", 403: "forbidden", 404: "not_found", 409: "optimistic_locking_error" };

/**
 * LaunchDarkly in memory, written from its API description. `answers` picks from `unknowns.ts`. If FLAGWRIGHT_SPECS
 * names the folder that holds `launchdarkly-rest.json`, an exchange that departs from it fails the test.
 */
export async function startLaunchDarkly({
  environments = { production: "production", staging: "test" },
  answers = {},
} = {}) {
  const specs = process.env.FLAGWRIGHT_SPECS;
  const check = specs ? (await import("./spec-check.ts")).specCheck(specs) : () => [];
  const routes = launchDarklyRoutes(
    new LaunchDarklyStore(Object.values(environments), { ...DEFAULT_ANSWERS, ...answers }),
  );

  const front = await startFront({
    type: "launchdarkly",
    project: PROJECT,
    environments,
    tokens: { read: "api-test-server-read-token", write: "api-test-server-write-token" },
    approvalRequired: { status: 405, body: { code: "method_not_allowed", message: "Approval is required." } },
    rateLimited: (waitMs) => ({
      status: 429,
      headers: { "x-ratelimit-reset": String(Date.now() + waitMs), "x-ratelimit-route-remaining": "0" },
      body: { code: "rate_limited", message: "You've exceeded the API rate limit. Try again later." },
    }),
    distort(body) {
      const [first, second] = body.patch?.find(({ value }) => value?.rollout)?.value.rollout.variations ?? [];
      if (!second) return false;
      const shift = first.weight >= 1000 ? -1000 : 1000;
      first.weight += shift;
      second.weight -= shift;
      return true;
    },
    async answer(request) {
      const { name, handle, params, query } = matchRoute(routes, request);
      const authorized = () => {
        if (request.token === "other") throw new Rejection(401, "Invalid access token.");
        if (request.token === "read" && request.method !== "GET") throw new Rejection(403, "Access is denied.");
        return handle({ ...request, params, query });
      };
      const errorBody = ({ status, message }) => ({
        code: CODES[status] ?? "invalid_request",
        message,
        id: randomUUID(),
      });
      const reply = await replyFrom(authorized, errorBody);
      const problems = request.token === "hand" ? [] : check({ ...request, name, params, query, reply });
      if (problems.length > 0) throw new Error(problems.join("; "));
      return reply;
    },
  });
  return { ...front, ...launchDarklyByHand(front) };
}
