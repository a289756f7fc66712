// npm run simulate [-- --count 10000 --from 1], or -- --seed 42 to replay one history and print its story.
import { parseArgs } from "node:util";
import { loadSimulation } from "./bundle.mjs";

const text = { type: "string" };
const { values } = parseArgs({ options: { seed: text, from: text, count: text } });
const numbers = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Number(value)]));
if (!Object.values(numbers).every((number) => Number.isInteger(number) && number > 0))
  throw new Error("Give whole numbers above 0.");
const { seed, from = 1, count = 10_000 } = numbers;
const { simulate, play } = await loadSimulation();

if (seed === undefined) {
  const { histories, failures, reached } = await simulate({ from, count, maxFailures: 10 });
  console.log(
    Object.entries(reached)
      .map(([word, times]) => `${word}: ${times}`)
      .sort()
      .join("\n"),
  );
  for (const failure of failures) console.log(`\nnpm run simulate -- --seed ${failure.seed}\n${failure.message}`);
  console.log(`\n${histories} histories, ${failures.length} failed.`);
  process.exitCode = Number(failures.length > 0);
} else {
  const stage = await play(seed);
  const failure = await stage.close().then(
    () => undefined,
    (error) => error,
  );
  console.log(stage.story.join("\n"));
  for (const { seq, type, status, request_id, findings = [] } of stage.world.entries())
    console.log(seq, status ?? type, request_id ?? "", ...findings.map(({ code }) => code));
  console.log(failure?.message ?? "Every invariant held.");
  process.exitCode = Number(failure !== undefined);
}
