/** Asks on stderr, so that stdout holds only the result. The end of input is an empty answer. */
export async function askOnTerminal(question: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  lines.on("SIGINT", () => process.exit(130));
  return new Promise((resolve) => {
    lines.on("close", () => resolve(""));
    lines.question(`${question} `, (answer) => {
      resolve(answer.trim());
      lines.close();
    });
  });
}
