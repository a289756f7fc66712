import { sameJson } from "../../domain/canonical-json.ts";
import type { Prepared, Served } from "../../domain/served.ts";

/**
 * A retreat asks for off and 0%. Where 0% cannot be written, or would disturb what is not modelled, off alone takes the
 * variant away, and must not be held up.
 */
export function withSureRetreat(current: Served, wanted: Served, prepare: (served: Served) => Prepared): Prepared {
  const whole = prepare(wanted);
  const { flag } = current;
  if (!flag || flag.percentage === 0) return whole;
  const switchedOff = { ...current, flag: { ...flag, enabled: false } };
  const isRetreat = sameJson(wanted, { ...current, flag: { ...switchedOff.flag, percentage: 0 } });
  const disturbs = "refused" in whole || (flag.enabled && !sameJson(whole.after.unmodelled, current.unmodelled));
  if (!isRetreat || !disturbs) return whole;

  const bare = prepare(switchedOff);
  if ("refused" in bare) return bare;
  return { ...bare, effects: [...bare.effects, `The flag is switched off, but keeps its ${flag.percentage}%.`] };
}
