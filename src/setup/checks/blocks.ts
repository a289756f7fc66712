import { counted } from "../../domain/finding.ts";
import { rich, strong, type Block } from "../../views/page.ts";
import { commandsOf, type Check } from "./check.ts";

const WORDS = { ok: "ok", warning: "Warning", failed: "Failed", could_not_check: "Could not check" };

export function problemBlocks({ name, result, detail, fix, remedy }: Check): Block[] {
  const lines = [rich`${strong(`${WORDS[result]}: ${name}.`)} ${detail}`, ...(fix === undefined ? [] : [[fix]])];
  return [
    { alert: result === "failed" ? "caution" : "warning", lines },
    ...(remedy === undefined ? [] : [{ fence: "sh" as const, lines: commandsOf(remedy) }]),
  ];
}

export function doctorBlocks(checks: Check[]): Block[] {
  const count = (wanted: Check["result"]) => checks.filter(({ result }) => result === wanted).length;
  const passed = checks.filter(({ result }) => result === "ok");
  const mendable = checks.some(({ remedy }) => remedy?.steps.every(({ run }) => run));
  const tally = `${passed.length} ok, ${counted(count("warning"), "warning")}, ${count("failed")} failed, ${count("could_not_check")} not checked.`;
  return [
    { table: ["", "", ""], rows: passed.map(({ name, detail }) => [[WORDS.ok], [name], [detail]]) },
    ...checks.filter(({ result }) => result !== "ok").flatMap(problemBlocks),
    {
      paragraph: [strong(tally), mendable ? " With an admin's token, flagwright init makes the missing settings." : ""],
    },
  ];
}
