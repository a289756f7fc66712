import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Browser, type BrowserContextOptions } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { outcome, times } from "../runtime/support/outcomes.ts";
import { create } from "../support/envelopes.ts";
import { HOSTILE, startHistory } from "../support/history.ts";
import type { World } from "../support/world.ts";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
let browser: Browser;
let world: World;

beforeAll(async () => {
  ({ world } = await startHistory());
  await world.land(create(`a${"b".repeat(90)}`, { owner: HOSTILE.slice(0, 100), percentage: 0 }));
  const outcomes = times(600, (index) =>
    outcome(
      index % 2 === 0,
      { conversationId: `c${index}`, resolvedWithoutHuman: index % 4 !== 1, totalCostUsd: index / 1e5 },
      index % 2 === 0 ? { value: HOSTILE } : {},
    ),
  );
  await world.write({ "outcomes.jsonl": outcomes.map((each) => JSON.stringify(each)).join("\n") });
  const { exit, stderr } = await world.run("report --outcomes outcomes.jsonl --output report.html");
  if (exit !== 0) throw new Error(stderr);
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath, args: OFFLINE });
});
afterAll(async () => {
  await browser?.close();
  await world[Symbol.asyncDispose]();
});

async function open(options: BrowserContextOptions = {}) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const [requests, complaints]: [string[], string[]] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(pathToFileURL(join(world.dir, "report.html")).href);
  return { page, requests, complaints };
}

test("the page is one file, and users' text stays text even without its content policy", async () => {
  const { page, requests, complaints } = await open({ bypassCSP: true });

  expect([requests.length, complaints]).toEqual([1, []]);
  expect(await page.title()).toBe("Flag report: storefront");
  expect(await page.locator("script, img, [onerror], body style").count()).toBe(0);
  expect(await page.locator("#flags").innerText()).toContain('<img src=x onerror="document.title=1"></style><script>');
  expect(await page.locator("#flags").innerText()).toContain("\\u{202e}");
});

test("it shows the flags, expiries, refusals and comparisons, and its tiles lead to them", async () => {
  const { page, complaints } = await open();
  const rows = async (table: string) =>
    (await page.locator(`${table} tbody tr`).allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());

  expect(complaints).toEqual([]);
  expect(await page.locator("#flags h3").allInnerTexts()).toEqual([
    expect.stringMatching(/production Live 3 flags/),
    expect.stringMatching(/staging Not live 1 flag/),
  ]);
  expect(await rows(".flags")).toContain("search Off 0% 100% when on release @acme/payments 9 Jan 2027 7 Jan 2027");
  expect(await page.locator("#attention").innerText()).toMatch(/Overdue\s+search[^]*expired on 9 Jan 2027/);
  expect(await rows(".friction")).toEqual([
    expect.stringMatching(/^express_pay .*release-agent.* Repeated 1 3 stale ×3 not-approved 6 Jan 2027$/),
  ]);
  expect((await rows(".metrics"))[0]).toMatch(
    /^Resolved without a person 100\.0% 50\.0% \+50\.0 points \+4\d\.\d to \+5\d\.\d$/,
  );

  await page.getByRole("link", { name: "Conflicts" }).click();
  expect(Math.abs((await page.locator("#refusals").boundingBox())!.y)).toBeLessThan(1);
});

test("a chart draws each step at its time and share, and an interval on its side of zero", async () => {
  const { page } = await open();
  const card = page.locator(".rollout", { hasText: "express_pay" });
  const frame = (await card.locator("svg").boundingBox())!;
  const places = await Promise.all(
    (await card.locator(".chart .dot").all()).map(async (dot) => {
      const { x, y, width, height } = (await dot.boundingBox())!;
      const [day, share] = [
        ((x + width / 2 - frame.x) / frame.width) * 7,
        100 - ((y + height / 2 - frame.y) / frame.height) * 100,
      ];
      return [Math.abs(Math.round(day)), Math.round(share)];
    }),
  );

  expect(places).toEqual([
    [0, 5],
    [1, 25],
    [3, 5],
  ]);
  await card.getByText("3 steps").click();
  expect(await card.locator("li").first().innerText()).toMatch(/roll back, rollout 25% → 5%[^]*approved by tom/);
  const [plot, interval] = [
    (await page.locator(".plot.good").boundingBox())!,
    (await page.locator(".plot.good i").boundingBox())!,
  ];
  expect(interval.x).toBeGreaterThan(plot.x + plot.width / 2);
});

test.each([
  ["light", 1280],
  ["dark", 1280],
  ["light", 900],
  ["dark", 375],
  ["light", 320],
] as const)("in %s at %i pixels, all text is legible and nothing spills", async (colorScheme, width) => {
  const { page } = await open({ colorScheme, viewport: { width, height: 800 } });
  const seen = await page.evaluate(() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    const brush = document.createElement("canvas").getContext("2d", { willReadFrequently: true })!;
    // As WCAG 2 defines it.
    const luminance = (colour: string) => {
      brush.fillStyle = colour;
      brush.fillRect(0, 0, 1, 1);
      const linear = [...brush.getImageData(0, 0, 1, 1).data].map((byte) =>
        byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
      );
      return 0.2126 * linear[0]! + 0.7152 * linear[1]! + 0.0722 * linear[2]!;
    };
    const behind = (element: Element): string => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement!) : colour;
    };
    const hidden = (element: Element) => element.closest("thead")?.clientHeight === 1;
    const texts = [...document.body.querySelectorAll("*")].filter(
      (each) => !hidden(each) && [...each.childNodes].some((node) => node.nodeType === 3 && node.textContent?.trim()),
    );
    const faults = texts.flatMap((element) => {
      const { color, fontSize } = getComputedStyle(element);
      const [one, other] = [luminance(color) + 0.05, luminance(behind(element)) + 0.05];
      const edge = (element.closest("td, th, .card") ?? document.body).getBoundingClientRect().right;
      const fault =
        Math.max(one / other, other / one) < 4.5
          ? "faint"
          : Number.parseFloat(fontSize) < 12
            ? "small"
            : element.getBoundingClientRect().right > edge + 1
              ? "spills"
              : undefined;
      return fault ? `${fault}: ${element.textContent}` : [];
    });
    return {
      faults,
      texts: texts.length,
      width: document.documentElement.scrollWidth,
      dark: luminance(behind(document.body)) < 0.1,
    };
  });

  expect(seen).toMatchObject({ faults: [], width, dark: colorScheme === "dark" });
  expect(seen.texts).toBeGreaterThan(100);
});
