import * as Type from "typebox";
import type { Served } from "../../domain/served.ts";
import type { Json } from "../../runtime/flag.ts";
import { fits } from "../http/shape.ts";

/** The key in `unmodelled.settings` for the flag's own percentage. No rule's id has a space. */
export const EVERYONE_ELSE = "everyone else";

const Texts = Type.Array(Type.String());

/** Without the members that say nothing: undefined, or an empty list or object. */
export function compact(members: Record<string, Json | undefined>): { [key: string]: Json } {
  const kept: { [key: string]: Json } = {};
  for (const [key, value] of Object.entries(members)) {
    const empty = typeof value === "object" && value !== null && Object.keys(value).length === 0;
    if (value !== undefined && !empty) kept[key] = value;
  }
  return kept;
}

export function unmodelledOf(members: Record<string, Json | undefined>): Pick<Served, "unmodelled"> {
  const unmodelled = compact(members);
  return Object.keys(unmodelled).length === 0 ? {} : { unmodelled };
}

/** Sentences on where the service evaluates otherwise than the model suggests. */
export function notesOf({ unmodelled }: Served): string[] {
  const notes = unmodelled?.notes;
  return fits(Texts, notes) ? notes : [];
}

/** The ids of all rules, modelled or not, in the order of evaluation. Empty when all are modelled. */
export function orderOf({ unmodelled }: Served): string[] {
  const order = unmodelled?.order;
  return fits(Texts, order) ? order : [];
}

/** A rule's settings, from which a rollback restores what the model does not hold. */
export function settingsOf<Schema extends Type.TSchema>(
  { unmodelled }: Served,
  id: string,
  schema: Schema,
): Type.Static<Schema> | undefined {
  const settings: unknown = new Map(Object.entries(unmodelled?.settings ?? {})).get(id);
  return fits(schema, settings) ? settings : undefined;
}
