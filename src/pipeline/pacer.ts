import type { Ports } from "./ports/index.ts";

const QUIET_MS = 2000;

/** Says how far long work has come, every few seconds. Short work says nothing. */
export function pacer({ clock, progress }: Pick<Ports, "clock" | "progress">): (message: string) => void {
  let saidAtMs = clock();
  return (message) => {
    if (clock() - saidAtMs < QUIET_MS) return;
    saidAtMs = clock();
    progress(message);
  };
}
