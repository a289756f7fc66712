import type { Control } from "./published.ts";
import { cached, own } from "./record.ts";

/** The parts of a config that can turn flags and tools off in live conversations. */
export interface Switches {
  controls?: Record<string, Control>;
  /** Names of flags, kill switches or tools that this process treats as killed, whatever is published. */
  forceOff?: readonly string[];
}

export interface Kill {
  cause: "kill_switch" | "force_off";
  /** The kill switch, or the entry of `forceOff`. */
  by: string;
}

export interface Kills {
  flags: ReadonlyMap<string, Kill>;
  tools: ReadonlyMap<string, Kill>;
}

/** What is killed. A kill switch that another one guards passes the kill on. */
export const killsOf = cached(({ controls = {}, forceOff = [] }: Switches): Kills => {
  const flags = new Map<string, Kill>();
  const tools = new Map<string, Kill>();
  for (const [name, control] of Object.entries(controls)) {
    if (control.killed) flags.set(name, { cause: "kill_switch", by: name });
  }
  for (const name of forceOff) {
    const kill: Kill = { cause: "force_off", by: name };
    if (!flags.has(name)) flags.set(name, kill);
    tools.set(name, kill);
  }
  // A Map's iterator also visits what the loop adds.
  for (const [name, kill] of flags) {
    const control = own(controls, name);
    for (const guarded of control?.guards ?? []) if (!flags.has(guarded)) flags.set(guarded, kill);
    for (const tool of control?.tools ?? []) tools.set(tool, kill);
  }
  return { flags, tools };
});
