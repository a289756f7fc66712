import { readFileSync } from "node:fs";
import { join } from "node:path";
import { validator } from "../openapi.ts";

/** Any route can give these, and the description lists them for few. */
const GENERAL_STATUSES = [401, 403, 404];

const checks = new Map<string, ReturnType<typeof load>>();

/** Gives a function that lists how one exchange departs from `github-rest.json` in `folder`. */
export function specCheck(folder: string) {
  const check = checks.get(folder) ?? load(folder);
  checks.set(folder, check);
  return check;
}

function load(folder: string) {
  const spec = JSON.parse(readFileSync(join(folder, "github-rest.json"), "utf8"));
  const { schemas } = spec.components;
  // GitHub sends null for the repository of a deleted fork, which its description leaves out.
  for (const name of ["pull-request", "pull-request-simple"])
    schemas[name].properties.head.properties.repo.nullable = true;

  const resolve = (node) =>
    node?.$ref
      ?.split("/")
      .slice(1)
      .reduce((at, key) => at[key], spec) ?? node;
  const exact = validator(schemas, {});
  const fromText = validator(schemas, { coerceTypes: true });

  return ({ name, headers, params, query, body, reply }): string[] => {
    const [method, path] = name.split(" ");
    const operation = spec.paths[path]?.[method.toLowerCase()];
    if (!operation) return [`${name}: not a route that both the server and the description have`];
    const problems: string[] = [];
    if (headers["x-github-api-version"] !== "2022-11-28") problems.push("the API version is not pinned");

    const parameters = (operation.parameters ?? []).map(resolve);
    for (const [key, value] of Object.entries({ ...params, ...query })) {
      const parameter = parameters.find((each) => each.name === key);
      problems.push(...(parameter ? fromText(parameter.schema, value, key) : [`unknown parameter ${key}`]));
    }

    const sent = operation.requestBody?.content["application/json"].schema;
    if (sent) problems.push(...exact(sent, body, "request"));
    const unknownKeys = Object.keys(body ?? {}).filter((key) => !resolve(sent)?.properties?.[key]);
    problems.push(...unknownKeys.map((key) => `unknown key ${key} in the request`));

    if (reply && !(reply.status === 204 && operation.responses[204])) {
      const described = resolve(operation.responses[reply.status])?.content?.["application/json"].schema;
      const schema = described ?? (GENERAL_STATUSES.includes(reply.status) && schemas["basic-error"]);
      problems.push(...(schema ? exact(schema, reply.body, "reply") : [`undescribed status ${reply.status}`]));
    }
    return problems.map((problem) => `${name}: ${problem}`);
  };
}
