import { sameJson } from "../../domain/canonical-json.ts";
import { canonicalPart } from "../../domain/canonical-part.ts";
import { isRollback, serves, type Change } from "../../domain/change.ts";
import type { Decision } from "../../domain/decide/decision.ts";
import { dueOf, liveFor } from "../../domain/decide/record.ts";
import type { World } from "../../domain/decide/world.ts";
import { counted } from "../../domain/finding.ts";
import { isOpenFlow } from "../../domain/ledger/observe.ts";
import { whyIrreversible } from "../../domain/operations/index.ts";
import { isExpired } from "../../domain/policy/lifecycle.ts";
import { environmentOf } from "../../domain/policy/policy.ts";
import type { Guarantee, Target } from "../../domain/served.ts";
import { sameServed } from "../../domain/snapshot.ts";
import { placeKey, samePlace, sibling, targetKey } from "../../domain/target.ts";
import { momentText } from "../describe.ts";
import { code, joined, rich, strong, type Block, type Rich } from "../page.ts";
import { liveConversationsText, samplesText, servedText, whoText } from "./audience.ts";
import type { CardData } from "./data.ts";
import { riskIn } from "./verdict.ts";

const GUARANTEES: Record<Guarantee, string> = {
  atomic: "The check for other edits and the write are one atomic step.",
  conditional_unconfirmed:
    "Its write is documented as conditional. A write that races ours is also looked for afterwards.",
  detect_afterwards:
    "It has no atomic conditional write. A write that races ours is detected afterwards, not prevented.",
};

/** Computed facts only. The proposer's claims stand apart. */
export function impactTable(decision: Decision, change: Change, world: World, data: CardData): Block {
  const { request, before, after, touched, effects } = change;
  const { target } = request;
  const environment = environmentOf(world.policy, target);
  const live = liveFor(world, change);
  const risk = riskIn(decision, world);
  const changed = !sameServed(before, after);
  const named = (each: Target) =>
    code(samePlace(each, target) ? targetKey(each).slice(placeKey(each).length + 1) : targetKey(each));
  const rows: [string, Rich | false | undefined][] = [
    ["Risk", risk && rich`${strong(risk.level)}: ${risk.reasons.join("; ")}`],
    ["Environment", rich`${code(placeKey(target))}, ${environment?.live ? "live" : "not live"}`],
    [
      "Will serve",
      serves(change) &&
        after.flag &&
        !after.archived &&
        rich`${servedText(after.flag)}${after.unmodelled ? ", subject to the provider's own terms above" : ""}`,
    ],
    ["Who", whoText(change)],
    [
      "Sample contexts",
      changed && live === undefined && data.samples && samplesText(change, world.state, data.samples),
    ],
    ["Live conversations", liveConversationsText(change, world.state)],
    [
      "Depends on",
      joined(
        (after.flag?.prerequisites ?? []).map((name) => prerequisiteText(world, sibling(target, "flag", name))),
        "; ",
      ),
    ],
    [
      "Also changes",
      target.type === "segment" && touched.length === 0
        ? ["No flag uses this segment."]
        : joined(touched.map(named), ", "),
    ],
    ["Side effects", effects.length > 0 && [strong(effects.join(" "))]],
    ["Flow flags", flowText(change, world)],
    ["Code", after.archived && !before.archived && codeText(change, world)],
    ["Undo", undoText(change)],
    [
      "Not undone",
      serves(change) &&
        after.metadata?.writes_data && ["This flag guards writes. What was written while it was on stays written."],
    ],
    ["Review by", reviewText(change)],
    ["Expires", expiryText(change, world)],
    [
      "Provider",
      serves(change) &&
        rich`${environment?.provider.type ?? ""}. ${live?.unread ? `Not read, because ${live.unread}: this is the ledger's last reading.` : GUARANTEES[live?.guarantee ?? "atomic"]}`,
    ],
    ["Also open", othersText(data.others?.get(targetKey(target)) ?? [])],
  ];
  return {
    table: ["Impact", ""],
    rows: rows.flatMap(([name, text]) => (text && text.length > 0 ? [[[name], text]] : [])),
  };
}

function prerequisiteText({ state }: World, target: Target): Rich {
  const { flag } = state.snapshot(target);
  return rich`${code(target.name)}${flag === undefined ? "" : rich`, which serves ${servedText(flag)}`}`;
}

function flowText({ request: { target }, before, after }: Change, { state }: World): Rich {
  if (!isOpenFlow(before) && !isOpenFlow(after)) return [];
  const names = [
    ...state.flows(target).filter((name) => name !== target.name),
    ...(isOpenFlow(after) ? [target.name] : []),
  ];
  if (names.length === 0) return ["None stays open."];
  return rich`${names.length} open (${joined(names.map(code), ", ")}), which makes ${counted(2 ** names.length, "combination")} to test`;
}

function codeText({ request }: Change, { codeUses }: World): Rich {
  const uses = codeUses?.get(request.target.name);
  const here =
    uses === undefined
      ? "This repository holds no code."
      : uses.length === 0
        ? "No code in this repository reads it."
        : "Code in this repository still reads it.";
  return rich`${here} ${strong("Code in other repositories was not searched.")} Their ${code("flagwright expiry")} fails on any use of an archived flag.`;
}

function undoText({ request, operation, before }: Change): Rich {
  if (isRollback(request))
    return rich`This undoes ${code(request.envelope.parent_request_id ?? "")}. To redo that, propose it again.`;
  const instead = whyIrreversible(request.envelope.operation, before);
  if (instead !== undefined) return [`There is no rollback. ${instead}`];
  const { expires_at: _due, condition: _condition, ...plan } = canonicalPart(request.envelope.rollback ?? {});
  const replaced: Record<string, unknown> = operation.get(before, request);
  const differs = Object.entries(plan).some(([key, value]) => key in replaced && !sameJson(value, replaced[key]));
  const caveat = differs
    ? rich` ${strong("The proposer's rollback plan names another state, which a rollback will not write.")}`
    : "";
  return rich`${code(`flagwright rollback ${request.id} --pr`)} puts it back as it is now, but only if nobody has edited it since.${caveat}`;
}

function reviewText(change: Change): Rich {
  const due = dueOf(change);
  return due === undefined
    ? []
    : [`${momentText(due)}. The rollback is then opened as a pull request. Nothing reverts by itself.`];
}

function expiryText({ after }: Change, { now }: World): Rich {
  const { expires_at, owner } = after.metadata ?? {};
  if (owner === undefined || after.archived) return [];
  const date =
    expires_at === undefined
      ? "No date"
      : isExpired(after, now)
        ? strong(`Expired on ${momentText(expires_at)}`)
        : momentText(expires_at);
  return rich`${date}. Its owner is ${code(owner)}.`;
}

function othersText(numbers: number[]): Rich {
  const links = numbers.map((number) => ({ link: `../pull/${number}`, text: `pull request ${number}` }));
  return numbers.length === 0 ? [] : rich`${joined(links, ", ")}. Whichever is applied first makes the others stale.`;
}
