import type { Command } from "commander";
import { doctorBlocks } from "../../../setup/checks/blocks.ts";
import { reported } from "../../../setup/checks/check.ts";
import { command, type Console } from "../console.ts";

export function addDoctor(program: Command, console: Console): void {
  command(program, "doctor", {
    summary: "check the set-up, GitHub's settings and the provider, and give the fix for each fault",
    example:
      "flagwright doctor\nFLAGWRIGHT_READ_TOKEN=... FLAGWRIGHT_WRITE_TOKEN=... flagwright doctor   # also try the provider",
  }).action(() =>
    console.run(async (ports) => {
      const { doctor } = await import("../../../setup/doctor.ts");
      const checks = await doctor({ ...ports, env: console.terminal.env });
      const has = (wanted: string) => checks.some(({ result }) => result === wanted);
      const exit = has("failed") ? 1 : has("could_not_check") ? 2 : 0;
      return { exit, json: { ok: exit === 0, checks: checks.map(reported) }, blocks: () => doctorBlocks(checks) };
    }),
  );
}
