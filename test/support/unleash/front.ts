import { startFront } from "../flag-service/front.ts";
import { unleashByHand } from "./by-hand.ts";

export const PROJECT = "default";

/** What the double and the real Unleash share. `environments` maps the policy's names to Unleash's. */
export async function startUnleashFront(backend) {
  const front = await startFront({
    type: "unleash",
    project: PROJECT,
    approvalRequired: {
      status: 403,
      body: {
        name: "PermissionError",
        message: 'To perform this action, you need the "SKIP_CHANGE_REQUEST" permission.',
      },
    },
    rateLimited: (waitMs) => ({
      status: 429,
      headers: { "retry-after": String(Math.ceil(waitMs / 1000)) },
      body: "Too many requests, please try again later.",
    }),
    distort(body) {
      const replacing = Array.isArray(body) && body.find(({ op, path }) => op === "replace" && path === "/parameters");
      const parameters = replacing ? replacing.value : body.parameters;
      if (parameters) parameters.rollout = String(Math.abs(parameters.rollout - 1));
      return Boolean(parameters);
    },
    ...backend,
  });
  return { ...front, ...unleashByHand(front) };
}
