import { canonicalJson, sameJson } from "../../domain/canonical-json.ts";
import { isRollback, type Change } from "../../domain/change.ts";
import { EVERYONE, sharesOf } from "../../domain/effect.ts";
import { counted } from "../../domain/finding.ts";
import type { LedgerState } from "../../domain/ledger/state.ts";
import { countSamples, type Sample } from "../../domain/samples.ts";
import { bindingOf, sameServed } from "../../domain/snapshot.ts";
import type { Flag, Json } from "../../runtime/flag.ts";
import { code, joined, rich, type Rich, type Span } from "../page.ts";

function valueText(value: Json, name: string): Span {
  const text = canonicalJson(value);
  return text.length <= 60 ? code(text) : `the ${name} above`;
}

/** What will really be served, which for a flag that is off is not what its percentage suggests. */
export function servedText(flag: Flag): Rich {
  const [variant, fallback] = [valueText(flag.variant, "variant"), valueText(flag.fallback, "fallback")];
  if (!flag.enabled) return rich`${fallback} to everyone, because the flag is off`;
  const shares = sharesOf(flag);
  const share = shares.get(EVERYONE) ?? 0;
  const first = [
    ...(flag.exclude.length > 0 ? ["exclusions"] : []),
    ...(flag.prerequisites.length > 0 ? ["prerequisites"] : []),
    ...(flag.allowlist.length > 0 ? ["the allowlist"] : []),
    ...(shares.size > 1 ? [counted(shares.size - 1, "rule")] : []),
  ];
  const whom = first.length === 0 ? "everyone" : `everyone else, after ${first.join(", ")}`;
  const own = flag.rules.find(({ when }) => when.length === 0)?.variant;
  const served = own === undefined ? variant : valueText(own, "rule's value");
  if (share === 0 || share === 100) return rich`${share === 0 ? fallback : served} to ${whom}`;
  return rich`${served} to ${share}% of ${whom}; ${fallback} to the rest`;
}

export function whoText({ before, after, narrows }: Change): Rich {
  const [was, is] = [before.flag, after.flag];
  if (was === undefined || is === undefined || sameServed(before, after) || before.archived !== after.archived)
    return [];
  if (!was.enabled && !is.enabled) return ["Nobody, until the flag is switched on."];
  if (was.enabled !== is.enabled)
    return [
      is.enabled ? "Everyone whom the rules above select gains the variant." : "Everyone who has the variant loses it.",
    ];
  const slices = is.rules.flatMap((rule) => {
    const old = was.rules.find(({ id }) => id === rule.id);
    return old && sameJson(old.when, rule.when)
      ? [{ whom: `those under rule ${rule.id}`, from: old.percentage, to: rule.percentage }]
      : [];
  });
  const moved = [
    ...slices,
    { whom: is.rules.length > 0 ? "everyone else" : "everyone", from: was.percentage, to: is.percentage },
  ].filter(({ from, to }) => from !== to);
  const sentences = moved.map(({ whom, from, to }) => {
    const points = Math.round(Math.abs(to - from) * 1000) / 1000;
    const times = from > 0 && to >= 2 * from ? `, ${Math.round((to / from) * 10) / 10} times as many as now` : "";
    return to > from
      ? `Another ${points}% of ${whom} gain the variant${times}.`
      : `${points}% of ${whom} lose the variant.`;
  });
  if (sentences.length > 0) return [sentences.join(" ")];
  if (!sameJson(was.variant, is.variant)) return ["Everyone who has the variant gets the new value."];
  return [
    narrows
      ? "Some may lose the variant, and nobody gains it."
      : "Whoever the changed lines above match may gain or lose the variant.",
  ];
}

export function liveConversationsText(change: Change, state: LedgerState): Rich {
  const { request, before, after, touched } = change;
  const { metadata } = after;
  const guarded = joined([...(metadata?.tools ?? []), ...(metadata?.guards ?? [])].map(code), ", ");
  const killed = (snapshot: typeof before) =>
    bindingOf(snapshot.metadata) === "kill_switch" && snapshot.flag?.enabled === false && !snapshot.archived;
  if (killed(after) && !sameJson(before, after))
    return rich`Cut off at their next refresh${guarded.length > 0 ? rich`, with ${guarded}` : ""}.`;
  if (killed(before) && !killed(after))
    return rich`The kill is lifted${guarded.length > 0 ? rich`: ${guarded} come back` : ""}.`;
  const manner = isRollback(request) ? undefined : request.requested.live_conversations;
  if (manner === "immediate") return ["They leave the variant at their next refresh, even in the middle of a turn."];
  if (manner === "safe_point")
    return ["They leave the variant at their next safe point, and finish in it if the application reports none."];
  if (manner === "let_finish") return ["They finish in the variant."];
  if (sameServed(before, after) || before.revision === null) return [];
  const flags = [
    ...(after.flag ? [after] : []),
    ...touched.filter(({ type }) => type === "flag").map((each) => state.snapshot(each)),
  ];
  const dynamic = flags.filter((each) => bindingOf(each.metadata) !== "frozen").length;
  if (dynamic === 0) return flags.length === 0 ? [] : ["They keep what they have. Only new ones change."];
  return [
    dynamic === flags.length
      ? "They change too, at their next refresh."
      : `They change too, for the ${counted(dynamic, "flag")} not frozen.`,
  ];
}

export function samplesText(change: Change, state: LedgerState, samples: Sample[] | Error): Rich {
  if (samples instanceof Error) return [`Not counted: ${samples.message}`];
  const counts = countSamples(change, state, samples).map(
    ({ name, gain, lose, move }) => rich`${code(name)}: ${gain} gain, ${lose} lose, ${move} move to another value`,
  );
  return counts.length === 0 ? [] : rich`Of ${samples.length}: ${joined(counts, "; ")}`;
}
