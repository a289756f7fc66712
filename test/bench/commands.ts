import assert from "node:assert/strict";
import { join } from "node:path";
import { connectMcp } from "../support/mcp.ts";
import { duration, race, timed, type Row } from "./race.ts";
import type { Repository } from "./repositories.ts";
import type { Setting } from "./setting.ts";

const FLAG = "storefront/production/flag_1";
const REQUEST = "ffchg_1_1";

const COMMANDS: Record<string, (home: string) => string[]> = {
  get: () => [FLAG],
  "get --at": () => [new Date().toISOString(), FLAG],
  list: () => [],
  status: () => [REQUEST],
  export: () => ["storefront/production"],
  check: () => [],
  "propose --pr": () => [FLAG, "--off", "--reason", "Made up"],
  expiry: () => [],
  "audit log": () => ["--flag", FLAG],
  "audit explain": () => [REQUEST],
  report: (home) => ["--output", join(home, "report.html")],
  doctor: () => [],
};

const TOOLS: Record<string, (revision: string) => Record<string, unknown>> = {
  get_flag: () => ({ flag: FLAG }),
  list_flag_metadata: () => ({}),
  get_request_status: () => ({ request_id: REQUEST }),
  propose_set_boolean_flag: (revision) => ({ flag: FLAG, revision, requested: { value: false }, reason: "Made up" }),
};

/** Times `work`, then deletes the branch that it may have proposed on. */
const afresh = (repository: Repository, work: () => Promise<unknown>) => async () => {
  const ms = await timed(work);
  const branch = await repository.git("branch", "--list", "flagwright/change/*");
  if (branch !== "") await repository.git("branch", "-D", branch);
  return ms;
};

const rowOf = (work: string, [smallMs, longMs]: number[]): Row => ({
  work: `${work}, 10 flags`,
  ours: duration(smallMs!),
  beside: `${duration(longMs!)} with 10,000 flags and 100,000 entries`,
});

export async function commands(setting: Setting): Promise<Row[]> {
  const both = [await setting.small(), await setting.long()];
  const rows = [];
  for (const [name, more] of Object.entries(COMMANDS)) {
    const tasks = both.map((each) => afresh(each, () => each.flagwright(...name.split(" "), ...more(setting.home))));
    rows.push(rowOf(`\`${name}\``, await race(3, ...tasks)));
  }
  const servers = await Promise.all(both.map(({ dir, env }) => connectMcp({ cwd: dir, env })));
  for (const [name, given] of Object.entries(TOOLS)) {
    const tasks = servers.map(async (server, index) => {
      const { revision } = await server.call("get_flag", { flag: FLAG });
      return afresh(both[index]!, async () => assert.ok(!(await server.call(name, given(revision))).isError));
    });
    rows.push(rowOf(`MCP \`${name}\``, await race(3, ...(await Promise.all(tasks)))));
  }
  for (const server of servers) await server[Symbol.asyncDispose]();
  return rows;
}
