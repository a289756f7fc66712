import { play } from "./history.ts";

export interface Summary {
  histories: number;
  failures: { seed: number; message: string; story: string[] }[];
  /** How often each status, finding, operation and fault came up. */
  reached: Record<string, number>;
}

/** Plays `count` seeds from `from`, and stops early at `maxFailures`. */
export async function simulate({ from = 1, count = 1, maxFailures = 1 }): Promise<Summary> {
  const summary: Summary = { histories: 0, failures: [], reached: {} };
  for (let seed = from; seed < from + count && summary.failures.length < maxFailures; seed++) {
    const stage = await play(seed);
    summary.histories++;
    try {
      const entries = await stage.close();
      const events = stage.story.flatMap(
        (line) =>
          /crashes|arrives late/.exec(line)?.[0] ?? /^\w+ \d+: (\w+).*( meets .*)/.exec(line)?.slice(1).join("") ?? [],
      );
      for (const word of [...entries, ...events]) summary.reached[word] = (summary.reached[word] ?? 0) + 1;
    } catch (error: any) {
      summary.failures.push({ seed, message: error.message, story: stage.story });
    }
  }
  return summary;
}

export { play };
