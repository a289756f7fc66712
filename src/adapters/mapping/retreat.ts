import { sameJson } from "../../domain/canonical-json.ts";
import type { Prepared, Served, Wanted } from "../../domain/served.ts";

/**
 * A retreat asks for off and 0%. Where 0% cannot be written, or would disturb what is not modelled, off alone takes the
 * variant away, and must not be held up.
 */
export function withSureRetreat(current: Served, wanted: Wanted, prepare: (served: Served) => Prepared): Prepared {
  const whole = prepare(wanted.served);
  const { flag } = current;
  if (wanted.purpose !== "retreat" || !flag || flag.percentage === 0) return whole;
  if (!("refused" in whole) && sameJson(whole.after.unmodelled, current.unmodelled)) return whole;

  const bare = prepare({ ...current, flag: { ...flag, enabled: false } });
  if ("refused" in bare) return bare;
  return { ...bare, effects: [...bare.effects, `The flag is switched off, but keeps its ${flag.percentage}%.`] };
}
