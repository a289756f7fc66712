import { execFile } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../support/machine.ts";

export const CLI = join(PACKAGE_ROOT, "dist/cli/main.js");

/** `met` is absent where there is no target. */
export interface Row {
  work: string;
  ours: string;
  beside?: string;
  target?: string;
  met?: boolean;
}

/** A task that returns a number has timed itself. */
type Task = () => unknown;

/** The median milliseconds of each task, after one round to warm up. They take turns, so a busy machine slows them alike. */
export async function race(rounds: number, ...tasks: Task[]): Promise<number[]> {
  const times = tasks.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const start = performance.now();
      const own = await task();
      if (round > 0) times[index]!.push(typeof own === "number" ? own : performance.now() - start);
    }
  }
  return times.map((list) => list.sort((one, other) => one - other)[rounds >> 1]!);
}

export async function timed(task: Task): Promise<number> {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

/** Gives the output, and rejects on any exit status but 0, so that a refusal is never timed as a fast success. */
export function execute(
  [program, ...args]: string[],
  { dir, env, input }: { dir: string; env: NodeJS.ProcessEnv; input?: string },
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program!, args, { cwd: dir, env, maxBuffer: 2 ** 30 }, (error, stdout) =>
      error ? reject(new Error(`${error.message.slice(0, 2000)}\n${stdout.slice(0, 2000)}`)) : resolve(stdout),
    );
    child.stdin!.on("error", () => {}).end(input);
  });
}

export const duration = (ms: number) =>
  ms < 1 ? `${(ms * 1000).toFixed(1)} µs` : ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(1)} s`;

/** A row for being `times` as fast as another. */
export function faster(work: string, oursMs: number, [other, otherMs]: [string, number], times?: number): Row {
  const beside = `${(otherMs / oursMs).toFixed(1)}× as fast as ${other} (${duration(otherMs)})`;
  return {
    work,
    ours: duration(oursMs),
    beside,
    ...(times && { target: `${times}×`, met: otherMs >= times * oursMs }),
  };
}

/** A row for taking at most `times` as long as another. */
export function within(work: string, oursMs: number, [other, otherMs]: [string, number], times?: number): Row {
  const beside = `${(oursMs / otherMs).toFixed(2)}× the time of ${other} (${duration(otherMs)})`;
  const target = times && { target: `within ${times}×`, met: oursMs <= times * otherMs };
  return { work, ours: duration(oursMs), beside, ...target };
}
