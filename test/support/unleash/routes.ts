import { patched } from "../flag-service/json-patch.ts";
import { found, Rejection } from "../flag-service/routing.ts";
import { PROJECT } from "./front.ts";
import { storedConstraints } from "./store.ts";

const FEATURES = "/api/admin/projects/{project}/features";
const FLAG = `${FEATURES}/{flag}`;
const ENVIRONMENT = `${FLAG}/environments/{environment}`;
const SEGMENTS = "/api/admin/segments";

export function unleashRoutes(store) {
  return {
    ...flagRoutes(store),
    ...strategyRoutes(store),
    ...segmentRoutes(store),
    "GET /api/admin/projects/{project}/overview": ({ params }) => [
      200,
      found(params.project === PROJECT && { environments: store.environments.map((environment) => ({ environment })) }),
    ],
    "GET /api/admin/user": ({ token }) => [200, { permissions: token === "read" ? [] : [{ permission: "ADMIN" }] }],
    "GET /api/admin/search/events": ({ query, token }) => [200, searchEvents(store, query, token)],
  };
}

function flagRoutes(store) {
  return {
    [`GET ${FEATURES}`]: ({ params }) => [
      200,
      {
        features: params.project === PROJECT ? store.live().map(({ name, type, tags }) => ({ name, type, tags })) : [],
      },
    ],
    [`POST ${FEATURES}`]: ({ body }) => [201, store.create(body)],
    [`GET ${FLAG}`]({ params }) {
      const { tags: _, ...feature } = store.feature(params);
      return [
        200,
        found(!feature.archived && { ...feature, children: store.childrenOf(feature.name).map(({ name }) => name) }),
      ];
    },
    [`DELETE ${FLAG}`]: ({ params }) => [202, store.archive(store.feature(params))],
    "POST /api/admin/archive/revive/{flag}"({ params: { flag } }) {
      const feature = store.feature({ project: PROJECT, flag });
      feature.archived = false;
      for (const environment of feature.environments) environment.enabled = false;
      return [200, store.log("feature-revived", flag)];
    },
    "DELETE /api/admin/archive/{flag}"({ params: { flag } }) {
      store.features.delete(flag);
      return [200, store.log("feature-deleted", flag)];
    },
    "POST /api/admin/features/{flag}/tags"({ params: { flag }, body }) {
      store.feature({ project: PROJECT, flag }).tags.push(body);
      return [201, store.log("feature-tagged", flag)];
    },
    [`POST ${FLAG}/dependencies`]({ params, body }) {
      const parent = store.live().find(({ name }) => name === body.feature);
      if (!parent || parent.dependencies.length > 0 || store.childrenOf(params.flag).length > 0) {
        throw new Rejection(403, "The parent is missing, or the dependency is transitive.");
      }
      store.feature(params).dependencies = [{ enabled: true, variants: [], ...body }];
      return [200, store.log("feature-dependency-added", params.flag)];
    },
    [`DELETE ${FLAG}/dependencies/{parent}`]({ params }) {
      const feature = store.feature(params);
      feature.dependencies = feature.dependencies.filter((each) => each.feature !== params.parent);
      return [200, store.log("feature-dependency-removed", params.flag)];
    },
    [`GET ${ENVIRONMENT}`]: ({ params }) => [200, { enabled: store.environment(params).enabled }],
    [`GET ${ENVIRONMENT}/variants`]: ({ params }) => [200, { variants: store.environment(params).variants }],
    [`POST ${ENVIRONMENT}/on`]: ({ params }) => [200, store.toggle(params, true)],
    [`POST ${ENVIRONMENT}/off`]: ({ params }) => [200, store.toggle(params, false)],
  };
}

function strategyRoutes(store) {
  const strategy = (params, id = params.id) =>
    found(store.environment(params).strategies.find((each) => each.id === id));
  return {
    [`GET ${ENVIRONMENT}/strategies`]: ({ params }) => [200, store.environment(params).strategies],
    [`POST ${ENVIRONMENT}/strategies`]: ({ params, body }) => [200, store.addStrategy(params, body)],
    [`POST ${ENVIRONMENT}/strategies/set-sort-order`]({ params, body }) {
      for (const { id, sortOrder } of body) strategy(params, id).sortOrder = sortOrder;
      return [200, store.strategiesChanged(params, "strategy-order-changed")];
    },
    async [`PATCH ${ENVIRONMENT}/strategies/{id}`]({ params, body, afterTest }) {
      const sent = patched(
        strategy(params),
        body,
        new Rejection(500, "Test operation failed\nname: TEST_OPERATION_FAILED"),
      );
      await afterTest();
      store.replaceStrategy(params, strategy(params), sent);
      return [200, strategy(params)];
    },
    [`DELETE ${ENVIRONMENT}/strategies/{id}`]({ params }) {
      const environment = store.environment(params);
      environment.strategies = environment.strategies.filter(({ id }) => id !== params.id);
      return [200, store.strategiesChanged(params, "feature-strategy-remove")];
    },
  };
}

function segmentRoutes(store) {
  const segment = ({ id }) => found(store.segments.find((each) => each.id === Number(id)));
  const save = (type, stored, { name, description = null, project, constraints }) => {
    Object.assign(stored, {
      name,
      description,
      project: project ?? undefined,
      constraints: storedConstraints(constraints),
    });
    store.log(type, null, { project: project ?? null, data: structuredClone(stored) });
    return stored;
  };
  return {
    [`GET ${SEGMENTS}`]: () => [200, { segments: store.segments }],
    [`GET ${SEGMENTS}/{id}/strategies`]: ({ params }) => [200, { strategies: store.usersOf(segment(params).id) }],
    [`POST ${SEGMENTS}`]({ body }) {
      if (store.segments.some(({ name }) => name === body.name)) throw new Rejection(409, "The name already exists.");
      store.segments.push(save("segment-created", { id: store.events.length + 1 }, body));
      return [201, store.segments.at(-1)];
    },
    [`PUT ${SEGMENTS}/{id}`]: ({ params, body }) => [204, void save("segment-updated", segment(params), body)],
  };
}

function searchEvents(store, query, token) {
  const filters = Object.entries({ feature: "featureName", type: "type", environment: "environment" })
    .filter(([parameter]) => query.has(parameter))
    .map(([parameter, field]) => [field, new Set(query.get(parameter).replace(/^\w+:/, "").split(","))]);
  const words = (query.get("query") ?? "").split("%");
  const events = store.events.filter(
    (event) =>
      filters.every(([field, values]) => values.has(event[field])) &&
      words.every((word) => !word || JSON.stringify([event.data, event.preData]).includes(word)) &&
      // Only the Admin role sees what belongs to no project.
      (token !== "read" || event.project !== null),
  );
  const [offset, limit] = [Number(query.get("offset")), Number(query.get("limit"))];
  return { total: events.length, events: events.slice(offset, offset + (limit > 0 && limit <= 1000 ? limit : 50)) };
}
