import { patched } from "../flag-service/json-patch.ts";
import { found, Rejection } from "../flag-service/routing.ts";
import { PROJECT } from "./store.ts";

const FLAGS = "/api/v2/flags/{projectKey}";
const FLAG = `${FLAGS}/{featureFlagKey}`;
const SEGMENTS = "/api/v2/segments/{projectKey}/{environmentKey}";
const SEGMENT = `${SEGMENTS}/{segmentKey}`;
const LINKS = { _links: {}, _site: {} };

/** Keyed as LaunchDarkly's API description spells them. */
export function launchDarklyRoutes(store) {
  const { answers } = store;
  const segment = (params) => found(store.segmentsIn(params).get(params.segmentKey), "The segment");

  async function applied(document, { body, afterTest }) {
    const isVersionTest = ({ op, path }) => op === "test" && /^\/environments\/.*\/version$/.test(path);
    if (answers.versionPath === "rejected" && body.patch.some(isVersionTest)) throw new Rejection(400, "Invalid path.");
    const patch = body.patch.filter(({ op }) => op !== "test" || answers.test !== "ignored");
    if (answers.test === "atomic") await afterTest();
    const before = structuredClone(document());
    const after = patched(before, patch, new Rejection(answers.failedTestStatus, "The test operation failed."));
    if (answers.test !== "atomic") await afterTest();
    return [before, after];
  }

  return {
    "GET /api/v2/caller-identity": () => [200, { accountId: "1" }],
    [`GET ${FLAGS}`]({ params, query }) {
      found(params.projectKey === PROJECT, "The project");
      const live = [...store.flags.values()].filter(({ archived }) => !archived);
      const page = pageOf(live, query, 100);
      return [200, { ...page, items: page.items.map((flag) => listed(flag, query)) }];
    },
    [`POST ${FLAGS}`]: ({ body }) => [201, store.createFlag(structuredClone(body))],
    [`GET ${FLAG}`]: ({ params }) => [200, store.flag(params)],
    [`DELETE ${FLAG}`]: ({ params }) => [204, void store.flags.delete(store.flag(params).key)],
    async [`PATCH ${FLAG}`](call) {
      const [before, after] = await applied(() => store.flag(call.params), call);
      return [200, call.query.get("dryRun") === "true" ? after : store.updateFlag(before, after)];
    },
    [`GET ${FLAG}/dependent-flags`]({ params, headers }) {
      if (!answers.dependentFlags || headers["ld-api-version"] !== "beta") throw new Rejection(403, "Forbidden.");
      const items = store
        .dependentsOf(store.flag(params).key)
        .map(({ key, environments }) => ({ key, environments: environments.map((each) => ({ key: each, ...LINKS })) }));
      return [200, { items, ...LINKS }];
    },
    [`GET ${SEGMENTS}`]: ({ params, query }) => [200, pageOf([...store.segmentsIn(params).values()], query, 50)],
    [`POST ${SEGMENTS}`]: ({ params, body }) => [201, store.createSegment(params, body)],
    [`GET ${SEGMENT}`]({ params }) {
      const names = ({ op, values }) => op === "segmentMatch" && values.includes(params.segmentKey);
      const uses = ({ environments }) =>
        environments[params.environmentKey].rules.some(({ clauses }) => clauses.some(names));
      const stored = segment(params);
      return [
        200,
        { ...stored, _flags: [...store.flags.values()].filter(uses).map(({ key, name }) => ({ key, name })) },
      ];
    },
    async [`PATCH ${SEGMENT}`](call) {
      const [, after] = await applied(() => segment(call.params), call);
      return [200, store.updateSegment(call.params, after)];
    },
  };
}

function pageOf(all, query, maxLimit) {
  const offset = Number(query.get("offset"));
  const limit = Math.min(Number(query.get("limit") ?? 20), maxLimit);
  return { items: all.slice(offset, offset + limit), totalCount: all.length, _links: {} };
}

function listed(flag, query) {
  const summarised = (config) => ({ ...config, rules: undefined, targets: undefined, prerequisites: undefined });
  const config = (key) => (query.get("summary") === "0" ? flag.environments[key] : summarised(flag.environments[key]));
  return { ...flag, environments: Object.fromEntries(query.getAll("env").map((key) => [key, config(key)])) };
}
