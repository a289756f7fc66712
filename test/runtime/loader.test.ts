import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fileSource } from "../../src/entries/file-source.ts";
import { toolsForTurn } from "../../src/runtime/index.ts";
import { githubSource, loadFlags, urlSource, type Loader, type LoaderOptions } from "../../src/runtime/loader/index.ts";
import { configAt, flag, newSigner, switchedAt, trustIn } from "./support/configs.ts";
import { startFileServer } from "./support/file-server.ts";

const { fileOf, trust, key } = newSigner();
const killed = fileOf(switchedAt(5, "killed"));
const lifted = switchedAt(6, "on");
const canRefund = (flags: Loader) => toolsForTurn(undefined, flags.config, ["issue_refund"]).length === 1;

async function start(text: string, options: Partial<LoaderOptions> = {}) {
  const server = await startFileServer(text);
  const onError = vi.fn();
  const flags = await loadFlags({ ...trust, source: urlSource(server.url), refreshMs: 0, onError, ...options });
  onTestFinished(() => flags.close());
  return { server, flags, onError };
}

test("an unchanged file costs a conditional request, and a newer one is taken", async () => {
  const onUpdate = vi.fn();
  const { server, flags } = await start(killed, { onUpdate });
  await flags.refresh();
  server.text = fileOf(lifted);

  expect(await flags.refresh()).toEqual({
    version: lifted.version,
    ageMs: expect.any(Number),
    refreshMs: 0,
    failure: null,
  });
  expect(server.requests.map(({ status }) => status)).toEqual([200, 304, 200]);
  expect(onUpdate.mock.calls.map(([text]) => text)).toEqual([killed, server.text]);
  expect(canRefund(flags)).toBe(true);
});

test.for([
  ["an outage", { status: 503 }, "answered 503"],
  ["a dropped connection", { status: "drop" }, "Could not read"],
  ["a login page", { text: "<html>" }, "not JSON"],
  ["an older file", { text: fileOf(switchedAt(4, "on")) }, "1.4, which is behind 1.5"],
  ["other flags under the same version", { text: fileOf(switchedAt(5, "on")) }, "same version"],
  ["an edited file", { text: killed.replace('"killed":true,', "").replace('"seq":5', '"seq":6') }, "signature"],
  ["another key", { text: newSigner().fileOf(lifted) }, "signature"],
  ["an unknown key", { text: newSigner("key-9").fileOf(lifted) }, 'No key "key-9"'],
  ["another environment", { text: fileOf({ ...lifted, environment: "staging" }) }, "support/staging"],
  ["another ledger", { text: fileOf({ ...lifted, ledger: "other" }) }, "of ledger other"],
  ["a malformed flag", { text: fileOf(configAt(6, { flow: flag({ percentage: 101 }) })) }, "flags.flow.percentage"],
] as const)("%s is reported each time, and never clears a kill", async ([, fault, message]) => {
  const { server, flags, onError } = await start(killed);
  Object.assign(server, fault);

  await flags.refresh();

  expect(await flags.refresh()).toMatchObject({ version: { seq: 5 }, failure: expect.stringContaining(message) });
  expect(onError).toHaveBeenCalledTimes(2);
  expect(canRefund(flags)).toBe(false);
});

test("the age grows through an outage and starts again after it", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { server, flags } = await start(killed);
  server.status = 500;
  vi.advanceTimersByTime(90_000);

  expect((await flags.refresh()).ageMs).toBe(90_000);
  server.status = 200;
  expect(await flags.refresh()).toMatchObject({ ageMs: 0, failure: null });
});

test("it goes on refreshing by itself past a source that hangs and handlers that throw, until closed", async () => {
  vi.spyOn(console, "warn").mockReturnValue();
  const fail = () => Promise.reject(new Error("handler"));
  const replies = [Promise.resolve({ text: fileOf(switchedAt(4, "on")) }), new Promise<never>(() => {})];
  const source = vi.fn(() => replies.shift() ?? Promise.resolve({ text: killed }));
  const { flags } = await start("", { source, refreshMs: 1, timeoutMs: 20, onError: fail, onUpdate: fail });

  await expect.poll(() => canRefund(flags), { timeout: 30_000 }).toBe(false);
  flags.close();
  await flags.refresh();
  source.mockClear();
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect(source).not.toHaveBeenCalled();
});

test("with the source down, a start needs a saved file, and forceOff still works", async () => {
  const server = await startFileServer(killed);
  server.status = 502;
  const source = urlSource(server.url);

  await expect(loadFlags({ ...trust, source })).rejects.toThrow("answered 502");
  const { flags } = await start("", { source, saved: fileOf(lifted), forceOff: ["refunds"] });
  expect(flags.status()).toMatchObject({ ageMs: null, failure: expect.stringContaining("502") });
  expect(canRefund(flags)).toBe(false);
  flags.setForceOff([]);
  expect(canRefund(flags)).toBe(true);
});

test("a restart does not go back past its saved file, and forceOff outlasts a refresh", async () => {
  const { server, flags } = await start(fileOf(switchedAt(4, "on")), { saved: killed });
  expect(flags.config.version.seq).toBe(5);

  flags.setForceOff(["issue_refund"]);
  server.text = fileOf(lifted);

  expect((await flags.refresh()).version.seq).toBe(6);
  expect(canRefund(flags)).toBe(false);
});

test("a recovery's epoch outranks a higher entry", async () => {
  const { server, flags } = await start(fileOf(lifted));
  server.text = fileOf({ ...switchedAt(2, "killed"), version: { epoch: 2, seq: 2 } });

  expect((await flags.refresh()).version).toEqual({ epoch: 2, seq: 2 });
});

test("a retired key signs no later entry, and cannot outrank its successor by claiming an epoch", async () => {
  const next = newSigner("key-2");
  const { keys } = trustIn({ ...key, until_seq: 5 }, { ...next.key, from_seq: 6 });
  const forged = fileOf({ ...lifted, version: { epoch: 99, seq: 5 } });
  await expect(start(forged, { keys })).rejects.toThrow("retired key key-1");
  const { server, flags } = await start(forged, { keys: JSON.stringify(keys), saved: forged });
  const failureOf = async (text: string) => {
    server.text = text;
    return (await flags.refresh()).failure;
  };

  expect(await failureOf(next.fileOf(switchedAt(7, "killed")))).toBeNull();
  expect(await failureOf(forged)).toContain("retired");
  expect(await failureOf(fileOf(switchedAt(8, "on")))).toContain("may sign entry 8");
  expect(canRefund(flags)).toBe(false);
});

test("an onUpdate that hangs does not keep the next kill away", async () => {
  const onUpdate = () => new Promise<void>(() => {});
  const { server, flags, onError } = await start(fileOf(switchedAt(4, "on")), { onUpdate, timeoutMs: 1000 });
  server.text = killed;
  await flags.refresh();

  expect([canRefund(flags), onError.mock.lastCall![0].message]).toEqual([false, "onUpdate gave no answer in 1000 ms."]);
});

test("the GitHub source reads the ledger branch raw, with a fresh token each time", async () => {
  const server = await startFileServer(killed);
  const tokens = ["made-up-1\n", "made-up-2"];
  const source = githubSource({
    repository: "acme/flags",
    token: () => tokens.shift()!,
    apiUrl: `${server.url}api/v3/`,
  });

  await (await start("", { source })).flags.refresh();

  const url = "/api/v3/repos/acme/flags/contents/published/support/production/flags.json?ref=flagwright%2Fledger";
  expect(server.requests).toMatchObject([
    { url, status: 200, headers: { authorization: "Bearer made-up-1", accept: "application/vnd.github.raw+json" } },
    { url, status: 304, headers: { authorization: "Bearer made-up-2" } },
  ]);
});

test("a failure quotes no credential", async () => {
  const server = await startFileServer(killed);
  server.status = 403;
  const sources = [
    urlSource(`${server.url}?signature=SECRET`),
    urlSource(server.url.replace("//", "//user:SECRET@")),
    githubSource({ repository: "acme/flags", token: "SECRET\nSECRET", apiUrl: server.url }),
  ];

  for (const source of sources) {
    await expect(loadFlags({ ...trust, source })).rejects.toThrow(/^(?!.*SECRET).*127\.0\.0\.1/s);
  }
});

test("the file source reads a re-indented copy, refuses a UTF-16 one, and survives the file's removal", async () => {
  const folder = await mkdtemp(join(tmpdir(), "flagwright-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const path = join(folder, "flags.json");
  const odd = configAt(4, { "10": flag({ variant: "ação" }), "9": flag({ variant: { toJSON: 1e21, a: 0.1 } }) });
  await writeFile(path, `\uFEFF${JSON.stringify(JSON.parse(fileOf(odd)), null, "\t").replaceAll("\n", "\r\n")}`);
  const { flags } = await start("", { source: fileSource(path) });
  expect(flags.config.flags).toEqual(odd.flags);

  await writeFile(path, `\uFEFF${killed}`, "utf16le");
  expect(await flags.refresh()).toMatchObject({ version: { seq: 4 }, failure: expect.stringContaining("utf-8") });
  await writeFile(path, killed);
  await flags.refresh();
  await rm(path);

  expect(await flags.refresh()).toMatchObject({ version: { seq: 5 }, failure: expect.stringContaining("ENOENT") });
});

test.for([{ keys: "{" }, { keys: {} }, { refreshMs: Infinity }, { forceOff: "refunds" }])(
  "%j is refused by name",
  async (bad) => {
    await expect(start(killed, bad as Partial<LoaderOptions>)).rejects.toThrow(Object.keys(bad)[0]);
  },
);
