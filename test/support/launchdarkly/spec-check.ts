import { readFileSync } from "node:fs";
import { join } from "node:path";
import { validator } from "../openapi.ts";

/** In the description's general table of errors, and listed for few routes. */
const GENERAL_STATUSES = [401, 403, 422];

const checks = new Map();

/** Gives a function that lists how one exchange departs from `launchdarkly-rest.json` in `folder`. */
export function specCheck(folder) {
  if (!checks.has(folder)) checks.set(folder, load(folder));
  return checks.get(folder);
}

function load(folder) {
  const { paths, components } = JSON.parse(readFileSync(join(folder, "launchdarkly-rest.json"), "utf8"));
  const exact = validator(components.schemas, {});
  const fromText = validator(components.schemas, { coerceTypes: true });
  const { InvalidRequestErrorRep: generalError } = components.schemas;

  return ({ name, headers, params, query, body, reply }) => {
    const [method, path] = name.split(" ");
    const operation = paths[path]?.[method.toLowerCase()];
    if (!operation) return ["not a route of the description"];
    const version = operation.tags.some((tag) => tag.endsWith("(beta)")) ? "beta" : "20240415";
    const problems = headers["ld-api-version"] === version ? [] : [`the API version is not ${version}`];

    for (const [key, value] of [...Object.entries(params), ...query]) {
      const parameter = operation.parameters.find((each) => each.name === key);
      // The description types `summary` as a boolean, and tells clients to send 0.
      const text = key === "summary" && value === "0" ? "false" : value;
      problems.push(...(parameter ? fromText(parameter.schema, text, key) : [`unknown parameter ${key}`]));
    }

    const sent = operation.requestBody?.content["application/json"].schema;
    if (sent) {
      const { properties } = components.schemas[sent.$ref.split("/").at(-1)];
      const unknownKeys = Object.keys(body).filter((key) => !properties[key]);
      problems.push(...exact(sent, body, "request"), ...unknownKeys.map((key) => `unknown key ${key} in the request`));
    }

    const described = operation.responses[reply.status];
    if (!described && !GENERAL_STATUSES.includes(reply.status))
      return [...problems, `undescribed status ${reply.status}`];
    const schema = described ? described.content?.["application/json"].schema : generalError;
    return [...problems, ...(schema ? exact(schema, reply.body, "reply") : [])];
  };
}
