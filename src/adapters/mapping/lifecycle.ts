import { sameJson } from "../../domain/canonical-json.ts";
import type { Reading, Served, Target } from "../../domain/served.ts";
import type { Flag, Segment } from "../../runtime/flag.ts";
import { refuse } from "./plan.ts";

/** The flag that is wanted, unless that is to delete one or to edit one that stays archived. */
export function wantedFlag(service: string, current: Served, wanted: Served): Flag {
  if (!wanted.flag) {
    refuse(`Deleting a flag in ${service} would delete it in every environment.`, "Switch it off, or archive it.");
  }
  if (current.archived && wanted.archived && !sameJson(current, wanted)) {
    refuse(`The flag is archived in ${service}.`, "Roll the archiving back first.");
  }
  return wanted.flag;
}

export function creationEffect(service: string): string {
  return `${service} creates the flag in every environment of the project. In the others it is off, at 0%.`;
}

/** Describes an archiving, or refuses one that the service would. */
export function archiveEffect(service: string, { dependents, alsoOn = [] }: Reading): string {
  if (dependents.length > 0) {
    refuse(
      `${service} does not archive a prerequisite of other flags: ${namesOf(dependents)}.`,
      "Archive those flags, or remove the prerequisite from them, first.",
    );
  }
  const on = alsoOn.length === 0 ? "" : ` It is also on in ${alsoOn.join(", ")}.`;
  return `${service} archives the flag in every environment, and applications get the default in their code.${on}`;
}

export function wantedSegment({ segment }: Served): Segment {
  return segment ?? refuse("A segment is never deleted.", "Take it out of the flags that use it.");
}

export function namesOf(targets: Target[]): string {
  return [...new Set(targets.map(({ name }) => name))].join(", ");
}
