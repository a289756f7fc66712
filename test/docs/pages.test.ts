import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";
import { POLICY, startWorld } from "../support/world.ts";
import { blocksOf, PAGES, textOf } from "./pages.ts";

const anchorsIn = (page: string) =>
  [...textOf(page).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("every link in %s leads somewhere", (page) => {
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(PACKAGE_ROOT, target)) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
  });

  expect(broken.map(([link]) => link)).toEqual([]);
});

test("every command and option that the docs show exists", async () => {
  await using machine = await startMachine();
  const shown = PAGES.flatMap((page) => [
    ...textOf(page)
      .replaceAll("\\\n", " ")
      .matchAll(/(?:^|`|npx )flagwright (?!published|ledger commit)((?:audit [a-z]+|[a-z]+))([^`\n|#]*)/gm),
  ]);
  const unknown = [];
  for (const [line, command, rest] of shown) {
    const { stdout } = await machine.run(`${command} --help`);
    const options = rest!.replace(/"[^"]*"/g, "").match(/(?<= )--[a-z-]+/g) ?? [];
    if (![`Usage: flagwright ${command}`, ...options].every((each) => stdout.includes(each))) unknown.push(line);
  }

  expect(shown.length).toBeGreaterThan(20);
  expect(unknown).toEqual([]);
});

test("the example envelope is applied under the example policy", async () => {
  await using world = await startWorld({ forge: "github", flags: { express_pay: {} } });
  await world.push({ [POLICY]: blocksOf("docs/policy.md", "yaml")[0] });

  const result = await world.land({ "changes/example.json": blocksOf("docs/envelopes.md", "json")[0] });

  expect(result).toMatchObject({ status: "applied", observed: { percentage: 25 } });
});
