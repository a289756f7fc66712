import { canonicalJson, sameJson } from "../../domain/canonical-json.ts";
import { isRollback, type Change } from "../../domain/change.ts";
import { EVERYONE, slicesOf } from "../../domain/effect.ts";
import { counted } from "../../domain/finding.ts";
import type { LedgerState } from "../../domain/ledger/state.ts";
import { countSamples, type Sample } from "../../domain/samples.ts";
import { bindingOf, guardedBy, isKilled, killedBy, sameServed } from "../../domain/snapshot.ts";
import type { Flag, Json, Rule } from "../../runtime/flag.ts";
import { code, joined, rich, strong, type Rich, type Span } from "../page.ts";

function valueText(value: Json, name: string): Span {
  const text = canonicalJson(value);
  return text.length <= 60 ? code(text) : `the ${name} above`;
}

function whomOf({ id }: Rule, hasOthers: boolean): string {
  return id !== EVERYONE ? `those under rule ${id}` : hasOthers ? "everyone else" : "everyone";
}

/** What will really be served, which for a flag that is off is not what its percentage suggests. */
export function servedText(flag: Flag): Rich {
  const [variant, fallback] = [valueText(flag.variant, "variant"), valueText(flag.fallback, "fallback")];
  if (!flag.enabled) return rich`${fallback} to everyone, because the flag is off`;
  const slices = slicesOf(flag);
  const share = (slice: Rule, index: number): Rich[] => {
    const { percentage, variant: own } = slice;
    const whom = whomOf(slice, slices.length + flag.allowlist.length > 1);
    // A rule at 0% is worth naming where it holds people back from a later one.
    if (percentage === 0)
      return slices.slice(index).some((later) => later.percentage > 0) ? [rich`${fallback} to ${whom}`] : [];
    const value = own === undefined ? variant : valueText(own, "rule's value");
    return [rich`${value} to ${percentage === 100 ? "" : `${percentage}% of `}${whom}`];
  };
  const parts = [...(flag.allowlist.length > 0 ? [rich`${variant} to the allowlist`] : []), ...slices.flatMap(share)];
  if (parts.length === 0) return rich`${fallback} to everyone`;
  const barriers = [
    ...(flag.exclude.length > 0 ? ["exclusions"] : []),
    ...(flag.prerequisites.length > 0 ? ["prerequisites"] : []),
  ];
  const rest =
    barriers.length > 0 || slices.some(({ id, percentage }) => percentage < 100 && (percentage > 0 || id === EVERYONE))
      ? [rich`${fallback} to the rest`]
      : [];
  return rich`${joined([...parts, ...rest], "; ")}${barriers.length > 0 ? `, with ${barriers.join(" and ")} coming first` : ""}`;
}

export function whoText({ before, after, narrows }: Change): Rich {
  const [was, is] = [before.flag, after.flag];
  if (was === undefined || is === undefined || sameServed(before, after) || before.archived !== after.archived)
    return [];
  if (!was.enabled && !is.enabled) return ["Nobody, until the flag is switched on."];
  if (was.enabled !== is.enabled)
    return [
      is.enabled ? "Everyone whom the rules above select gains the variant." : "Nobody is given the variant any more.",
    ];
  const [old, slices] = [slicesOf(was), slicesOf(is)];
  const kept = slices.flatMap((now) => {
    const earlier = old.find(({ id, when }) => id === now.id && sameJson(when, now.when));
    return earlier ? [{ whom: whomOf(now, slices.length + old.length > 2), earlier, now }] : [];
  });
  const sentences = kept.flatMap(({ whom, earlier, now }) => [
    ...moveText(whom, earlier.percentage, now.percentage),
    ...(earlier.percentage > 0 && now.percentage > 0 && !sameJson([earlier.variant], [now.variant])
      ? [`Of ${whom}, whoever keeps the variant gets a new value.`]
      : []),
  ]);
  if (!sameJson(was.variant, is.variant)) sentences.push("Everyone who has the variant gets the new value.");
  const selection = ({ exclude, prerequisites, allowlist }: Flag, rules: Rule[]) => [
    exclude,
    prerequisites,
    allowlist,
    rules.map(({ id, when }) => [id, when]),
  ];
  if (!sameJson([selection(was, old), before.unmodelled], [selection(is, slices), after.unmodelled]))
    sentences.push(
      narrows
        ? "Some may lose the variant, and nobody gains it."
        : "Whoever the changed lines above match may gain or lose the variant.",
    );
  return [sentences.join(" ") || "Nobody: everyone is served as before."];
}

function moveText(whom: string, from: number, to: number): string[] {
  const points = Math.round(Math.abs(to - from) * 1000) / 1000;
  if (to <= from) return to < from ? [`${points}% of ${whom} lose the variant.`] : [];
  const times = from > 0 && to >= 2 * from ? `, ${Math.round((to / from) * 10) / 10} times as many as now` : "";
  return [`Another ${points}% of ${whom} gain the variant${times}.`];
}

export function liveConversationsText(change: Change, state: LedgerState): Rich {
  const { request, before, after, touched } = change;
  const [was, is] = [killedBy(before), killedBy(after)];
  const names = (some: string[], others: string[]) =>
    joined(some.filter((name) => !others.includes(name)).map(code), ", ");
  const frozen = guardedBy(request.target, before.metadata)
    .filter((each) => bindingOf(state.snapshot(each).metadata) === "frozen")
    .map(({ name }) => name);
  const [cut, back] = [names(is, was), names(was, [...is, ...frozen])];
  const lost = names(
    was.filter((name) => frozen.includes(name)),
    is,
  );
  const lifted = [
    ...(back.length > 0 ? [rich`they get ${back} back`] : []),
    ...(lost.length > 0 ? [rich`only new conversations get ${lost} back`] : []),
  ];
  const kills = [
    ...(cut.length > 0 || (isKilled(after) && !isKilled(before))
      ? [rich`They lose ${cut.length > 0 ? cut : "the variant"} at their next refresh.`]
      : []),
    ...(lifted.length > 0 ? [rich`${strong("A kill is lifted:")} ${joined(lifted, "; ")}.`] : []),
  ];
  if (kills.length > 0) return joined(kills, " ");
  const manner = isRollback(request) ? undefined : request.requested.live_conversations;
  if (manner === "immediate") return ["They leave the variant at their next refresh, even in the middle of a turn."];
  if (manner !== undefined && bindingOf(after.metadata) !== "frozen")
    return ["They leave the variant at their next turn, since the flag is not frozen."];
  if (manner === "safe_point")
    return ["They leave the variant at their next safe point, and finish in it if the application reports none."];
  if (manner === "let_finish") return ["They finish in the variant."];
  if (sameServed(before, after) || before.revision === null) return [];
  if (change.narrows && after.flag?.enabled && (after.metadata?.tools ?? after.metadata?.guards))
    return rich`${strong("Nothing is killed:")} its tools and flags run until it is switched off.`;
  const flags = [
    ...(after.flag ? [after] : []),
    ...touched.filter(({ type }) => type === "flag").map((each) => state.snapshot(each)),
  ];
  const dynamic = flags.filter((each) => bindingOf(each.metadata) !== "frozen").length;
  if (flags.length === 0) return [];
  // In an incident, "off" is easily taken to mean off for everyone.
  if (dynamic === 0 && before.flag?.enabled && after.flag?.enabled === false)
    return rich`${strong("They keep the variant,")} since the flag is frozen. To reach them, propose ${code("--retreat")} instead.`;
  if (dynamic === 0) return ["They keep what they have. Only new ones change."];
  return [
    dynamic === flags.length
      ? "They change too, at their next turn."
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
