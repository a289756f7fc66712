import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { expect, test } from "vitest";
import { execute } from "../support/action.ts";
import { commandsIn, installCli, installProgram, startAdoption } from "../support/adoption.ts";
import { isolated, tool } from "../support/tools.ts";
import { AGENT } from "../support/world.ts";

isolated(import.meta.url, () => {
  test("the printed steps, run with the real gh, leave doctor clean", async () => {
    await using team = await startAdoption();
    const { github } = team;
    team.settings.private = false;
    // gh takes no port in a host's name, but will send everything through a socket.
    const socket = join(team.home, "github.sock");
    const relay = createServer((client) =>
      pipeline(client, connect(Number(new URL(github.url).port), "127.0.0.1"), client, () => {}),
    );
    await once(relay.listen(socket).unref(), "listening");
    await team.git("remote", "set-url", "origin", "https://localhost/acme/flags.git");
    await team.git("config", `url.${github.remote("maria")}.insteadOf`, "https://localhost/acme/flags.git");
    Object.assign(team.env, {
      GH_ENTERPRISE_TOKEN: github.token("maria"),
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "false",
    });
    await installCli(team);
    for (const name of ["gh", "ssh-keygen"]) await installProgram(team, name, `exec "${tool(name)}" "$@"`);
    await team.shell(`gh config set http_unix_socket ${socket}`);

    const printed = commandsIn(await team.shell(`flagwright init --steps --agent '${AGENT}'`));
    expect(team.writes()).toEqual([]);
    for (const line of printed.slice(0, printed.indexOf("flagwright doctor"))) await team.shell(line);
    const key = (await team.read(".git/flagwright/ledger-key")).trim();
    await team.shell("mv .git/flagwright/ledger-key* ..");

    expect(await team.faults()).toEqual({ exit: 0 });
    expect(team.settings.environments["flagwright-write"]!.secrets["FLAGWRIGHT_LEDGER_KEY"]).toBe(key);
    expect(await team.shell("ls .git/flagwright")).toBe("");
  });

  test("on a real terminal, the built init asks and takes its answers", async () => {
    await using team = await startAdoption();
    await installCli(team);
    const typist = `for answer in tom shop-agent n y; do
      until [ "$(grep -c '\\]' screen)" -gt "\${asked:=0}" ]; do sleep 0.1; done; asked=$((asked + 1)); echo $answer; done`;
    const line = `touch screen; (${typist}) | timeout 60 script -qefc 'cd flags && flagwright init' /dev/null > screen`;

    expect(await execute("timeout", ["70", "sh", "-c", line], { cwd: team.home, env: team.env })).toMatchObject({
      exit: 0,
    });
    expect(await team.read(".github/CODEOWNERS")).toContain("/changes/ @tom");
    expect(await team.read("policies/flagwright.yml")).toContain('["shop-agent"]');
    expect(team.settings.deployKeys).toHaveLength(1);
  });
});
