import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { startUnleashFront } from "./front.ts";
import { ADMIN_TOKEN, sdkToken, startUnleashProcesses, unleashHome } from "./processes.ts";

const ROLES = { editor: 2, viewer: 3 };
const ENVIRONMENTS = { production: "production", staging: "development" };

export const UNTIL_CACHE_EXPIRES = { timeout: 15_000, interval: 250 };

/** Unleash takes seconds to start, so a file's tests share one, and give their flags different names. */
export function sharedUnleash() {
  let unleash;
  beforeAll(async () => {
    unleash = await startRealUnleash();
  });
  afterAll(() => unleash?.[Symbol.asyncDispose]());
  return () => {
    unleash.faults.reset();
    unleash.requests.splice(0);
    return { ...unleash, [Symbol.asyncDispose]: async () => {} };
  };
}

/** A real Unleash behind the double's front, here a proxy. The read token is a Viewer's, the write token an Editor's. */
async function startRealUnleash() {
  const { url, stop } = await startUnleashProcesses();
  try {
    const server = await startUnleashFront({
      environments: ENVIRONMENTS,
      tokens: { read: await personalToken(url, "viewer"), write: await personalToken(url, "editor") },
      answer: ({ method, path, body, token, headers }) =>
        call(
          url + path,
          method,
          { authorization: token === "hand" ? ADMIN_TOKEN : (headers.authorization ?? "") },
          body,
        ),
      stop,
    });
    return { ...server, sdk: () => sdkFor(url, ENVIRONMENTS.production) };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function call(url, method, headers, body?) {
  const sent = body === undefined ? {} : { body: JSON.stringify(body) };
  const response = await fetch(url, { method, headers: { ...headers, "content-type": "application/json" }, ...sent });
  const text = await response.text();
  const isJson = text && response.headers.get("content-type")?.includes("json");
  return {
    status: response.status,
    body: isJson ? JSON.parse(text) : text,
    cookie: response.headers.get("set-cookie"),
  };
}

async function personalToken(url, role) {
  const user = { username: role, password: "Only-for-local-tests-1!" };
  await call(`${url}/api/admin/user-admin`, "POST", { authorization: ADMIN_TOKEN }, { ...user, rootRole: ROLES[role] });
  const cookie = (await call(`${url}/auth/simple/login`, "POST", {}, user)).cookie.split(";")[0];
  const token = { description: "tests", expiresAt: "2099-01-01T00:00:00Z" };
  return (await call(`${url}/api/admin/user/tokens`, "POST", { cookie }, token)).body.secret;
}

/** Unleash's own client SDK, with what it has just fetched. Unleash caches that for about a second, so poll. */
async function sdkFor(url, environment) {
  const { Unleash, InMemStorageProvider } = createRequire(join(unleashHome(), "package.json"))("unleash-client");
  const client = new Unleash({
    url: `${url}/api`,
    appName: "flagwright-tests",
    customHeaders: { Authorization: sdkToken(environment) },
    storageProvider: new InMemStorageProvider(),
    disableMetrics: true,
    skipInstanceCountWarning: true,
    refreshInterval: 3_600_000,
  });
  try {
    await new Promise((resolve, reject) => client.once("synchronized", resolve).on("error", reject));
  } finally {
    client.destroy();
  }
  return {
    isEnabled: (name, userId, properties = {}) => client.isEnabled(name, { userId, properties }),
    getVariant: (name, userId, properties = {}) => client.getVariant(name, { userId, properties }),
  };
}
