import { isName } from "../../domain/target.ts";

const MAX_SLUG_LENGTH = 60;
const SUFFIX_LENGTH = 8;

/**
 * A rule's id is its label in the service, where Flagwright writes it. A label that cannot be an id, or that several
 * rules share, gets the end of the service's own id, which outlives edits and moves.
 */
export function ruleIdOf({ label, serviceId }: { label: string; serviceId: string }, labels: string[]): string {
  if (isName(label) && labels.indexOf(label) === labels.lastIndexOf(label)) return label;
  const slug = slugOf(label).slice(0, MAX_SLUG_LENGTH) || "rule";
  return `${slug}-${slugOf(serviceId).slice(-SUFFIX_LENGTH)}`;
}

function slugOf(text: string): string {
  return (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");
}

/**
 * Orders the `modelled` ids among the `fixed` ones, which keep their places in `order`. A new rule goes just before the
 * modelled rule that follows it, or last.
 */
export function weave({ order, modelled, fixed }: Record<"order" | "modelled" | "fixed", string[]>): string[] {
  const moving = modelled.filter((id) => order.includes(id));
  const woven = order.flatMap((id) => (fixed.includes(id) ? [id] : modelled.includes(id) ? moving.splice(0, 1) : []));
  woven.push(...fixed.filter((id) => !order.includes(id)));
  let at = woven.length;
  for (const id of modelled.toReversed()) {
    if (woven.includes(id)) at = woven.indexOf(id);
    else woven.splice(at, 0, id);
  }
  return woven;
}
