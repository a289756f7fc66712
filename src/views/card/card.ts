import { digestOf } from "../../domain/canonical-json.ts";
import { identityOf, type Decision } from "../../domain/decide/decision.ts";
import type { World } from "../../domain/decide/world.ts";
import { counted } from "../../domain/finding.ts";
import { RISK_LEVELS } from "../../domain/risk.ts";
import { momentText } from "../describe.ts";
import { markdownWithin, MAX_COMMENT_LENGTH } from "../markdown.ts";
import { code, rich, strong, type Block, type Rich, type Tone } from "../page.ts";
import type { CardData, PolicyChange } from "./data.ts";
import { sectionOf } from "./section.ts";
import { titleOf } from "./title.ts";
import { riskIn, TONES, verdictLines, WORDS } from "./verdict.ts";

const WORST_FIRST: Tone[] = ["caution", "warning", "important", "note"];

interface Detail {
  /** Whether each change is shown in full. Otherwise the card links to where it is. */
  whole: boolean;
  /** The most table rows or list items, and the most characters in a line of the verdict. */
  rows: number;
  lineLength: number;
}

const WHOLE: Detail = { whole: true, rows: Infinity, lineLength: Infinity };

export const BRIEF: Detail = { whole: false, rows: 20, lineLength: 1000 };

export function cardBlocks(data: CardData, detail = WHOLE): Block[] {
  const { decisions, world, policyChange } = data;
  const changes = world === undefined || decisions.length === 0 ? [] : changeBlocks(data, world, detail);
  // A pull request with both is refused, and one alert is enough.
  const blocks = changes.length > 0 ? changes : policyChange ? policyBlocks(policyChange, detail) : [];
  if (blocks.length === 0)
    return [{ heading: ["No flag change"] }, { paragraph: ["This adds no envelope, so merging it writes nothing."] }];
  const link =
    data.wholeUrl === undefined
      ? rich`it with ${code("flagwright check --markdown")}`
      : { link: data.wholeUrl, text: "the whole card" };
  const pointer: Block[] = detail.whole
    ? []
    : [
        {
          paragraph: rich`${strong("This is too long to show here, and no rule is ever cut.")} Read ${link} before you decide.`,
        },
      ];
  return [...blocks, ...pointer, ...footer(data)];
}

/** As much as fits. The verdict, the risk and the digest always stay. */
export function cardMarkdown(data: CardData, limit = MAX_COMMENT_LENGTH): string {
  const shorter = [100, 10, 1].map((rows): Detail => ({ ...BRIEF, rows }));
  return markdownWithin(
    limit,
    [WHOLE, ...shorter].map((detail) => () => cardBlocks(data, detail)),
  );
}

function within(lines: Rich[], { rows, lineLength }: Detail): Rich[] {
  const cut = (line: Rich) =>
    line.map((span) => (typeof span === "string" && span.length > lineLength ? `${span.slice(0, lineLength)}…` : span));
  const limit = Math.max(rows, 5);
  return [...lines.slice(0, limit).map(cut), ...(lines.length > limit ? [[`And ${lines.length - limit} more.`]] : [])];
}

function changeBlocks(data: CardData, world: World, detail: Detail): Block[] {
  const weighed = data.decisions.map((decision) => ({ decision, risk: riskIn(decision, world) }));
  const rank = ({ decision, risk }: (typeof weighed)[number]) =>
    WORST_FIRST.indexOf(TONES[decision.verdict]) * 10 + RISK_LEVELS.indexOf(risk?.level ?? "high");
  const [first, ...others] = weighed.sort((one, other) => rank(one) - rank(other));
  if (first === undefined) return [];
  const alert =
    first.decision.verdict === "write" && first.risk?.openings.length ? "warning" : TONES[first.decision.verdict];
  const lines = within(verdictLines(first.decision, world), detail);
  if (others.length === 0) {
    const brief: Block[] = first.risk
      ? [{ paragraph: rich`${strong(`Risk: ${first.risk.level}.`)} ${first.risk.reasons.join("; ")}.` }]
      : [];
    return [
      { heading: titleOf(first.decision) },
      { alert, lines },
      ...(detail.whole ? sectionOf(first.decision, world, data) : brief),
    ];
  }
  const tally = [...Map.groupBy(weighed, ({ decision }) => WORDS[decision.verdict])].map(
    ([word, group]) => `${group.length} ${word.toLowerCase()}`,
  );
  const rows = weighed
    .slice(0, detail.rows)
    .map(({ decision, risk }) => [[risk?.level ?? "unknown"], titleOf(decision), [WORDS[decision.verdict]]]);
  const sections = (detail.whole ? weighed : []).flatMap(({ decision }): Block[] => [
    { heading: titleOf(decision) },
    ...verdictLines(decision, world).map((paragraph) => ({ paragraph })),
    ...sectionOf(decision, world, data),
  ]);
  return [
    { heading: [`${counted(weighed.length, "change")}: ${tally.join(", ")}`] },
    { alert, lines: [rich`To look at first: ${titleOf(first.decision)}.`, ...lines] },
    { table: ["Risk", "Change", "Verdict"], rows },
    ...sections,
  ];
}

function policyBlocks({ findings, loosenings }: PolicyChange, detail: Detail): Block[] {
  if (findings.length > 0) {
    const lines = findings.map(({ file, line, message, fix }) => rich`${code(`${file}:${line}`)} ${message} ${fix}`);
    return [
      { heading: ["The policy would not load"] },
      {
        alert: "caution",
        lines: [
          [strong("Merged as it is, this would keep every change but switch-offs pending.")],
          ...within(lines, detail),
        ],
      },
    ];
  }
  if (loosenings.length === 0)
    return [
      { heading: ["Policy change"] },
      { alert: "note", lines: [rich`${strong("It loads, and allows nothing new.")}`] },
    ];
  return [
    { heading: ["Policy change"] },
    {
      alert: "warning",
      lines: [
        rich`${strong(`It loads, and newly allows ${counted(loosenings.length, "thing")}.`)} Once merged, it also judges changes that are already open.`,
      ],
    },
    {
      list: within(
        loosenings.map((each) => [each]),
        detail,
      ),
    },
  ];
}

/** Several envelopes are named by the digest of their digests, in order. */
function digestIn(decisions: Decision[]): string | undefined {
  const digests = decisions
    .flatMap(({ submission }) => (submission.change === "deleted" ? [] : (identityOf(submission).digest ?? [])))
    .sort();
  return digests.length > 1 ? digestOf(digests) : digests[0];
}

function footer({ decisions, head, readAt, world }: CardData): Block[] {
  const digest = digestIn(decisions);
  const ready =
    decisions.some(({ verdict }) => verdict === "write") && world?.policy.forge === "github" && head !== undefined;
  const covers = [
    head && rich`Covers commit ${code(head.slice(0, 7))}. `,
    digest && rich`Change ${code(digest.slice(0, 23))}. `,
  ].flatMap((part) => part || []);
  return [
    ...(ready
      ? [
          {
            paragraph: rich`${strong("To accept,")} merge. ${strong("To refuse,")} close this pull request; the refusal is recorded.`,
          },
        ]
      : []),
    { footnote: rich`${covers}${ready ? "A new push needs a new approval. " : ""}As of ${momentText(readAt)}.` },
  ];
}
