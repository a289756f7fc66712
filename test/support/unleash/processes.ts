import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ADMIN_TOKEN = "*:*.local-test-admin";
const NOBODY = 65_534;

export const sdkToken = (environment) => `default:${environment}.local-test-sdk`;

export function unleashHome() {
  const home = join(process.env.FLAGWRIGHT_TOOLS ?? "", "unleash");
  if (!existsSync(join(home, "postgres-bin"))) throw new Error("Set FLAGWRIGHT_TOOLS and run .ci/install-unleash.");
  return home;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

async function startProcess(command, args, { isReady, stopSignal, ...options }) {
  const child = spawn(command, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (output = (output + text).slice(-4000)));
  const stop = async () => {
    child.kill(stopSignal);
    await exited;
  };
  for (const deadline = Date.now() + 180_000; !(await isReady(output)); await sleep(200)) {
    if (child.exitCode === null && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${command} did not start:\n${output}`);
  }
  return stop;
}

async function startPostgres(folder) {
  const bin = realpathSync(join(unleashHome(), "postgres-bin"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { LC_ALL: "C" } };
  const port = await freePort();
  execFileSync(join(bin, "initdb"), ["-D", "data", "-U", "unleash", "-A", "trust", "-E", "UTF8", "-N"], options);
  const args = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F"];
  const isReady = (output) => output.includes("ready to accept connections");
  return { port, stop: await startProcess(join(bin, "postgres"), args, { ...options, isReady, stopSignal: "SIGINT" }) };
}

/** Starts Unleash on a scratch PostgreSQL. Both listen on loopback only, and Unleash calls nobody. */
export async function startUnleashProcesses() {
  const folder = mkdtempSync(join(tmpdir(), "flagwright-unleash-"));
  const stops = [() => rmSync(folder, { recursive: true, force: true })];
  const stop = async () => {
    for (const step of stops.toReversed()) await step();
  };
  try {
    const postgres = await startPostgres(folder);
    stops.push(postgres.stop);
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const env = {
      NODE_ENV: "production",
      TZ: "UTC",
      CHECK_VERSION: "false",
      SEND_TELEMETRY: "false",
      HTTP_HOST: "127.0.0.1",
      HTTP_PORT: String(port),
      UNLEASH_URL: url,
      DATABASE_URL: `postgres://unleash@127.0.0.1:${postgres.port}/postgres`,
      DATABASE_SSL: "false",
      INIT_ADMIN_API_TOKENS: ADMIN_TOKEN,
      INIT_BACKEND_API_TOKENS: ["production", "development"].map(sdkToken).join(","),
      LOG_LEVEL: "error",
    };
    const isReady = () =>
      fetch(`${url}/health`).then(
        (reply) => reply.ok,
        () => false,
      );
    const server = join(unleashHome(), "node_modules/unleash-server/dist/server.js");
    stops.push(await startProcess(process.execPath, [server], { env, isReady, stopSignal: "SIGKILL" }));
    return { url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
