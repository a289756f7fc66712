import { CannotTell } from "../domain/cannot-tell.ts";
import { draftEnvelope, type Claims } from "../domain/draft.ts";
import { environmentsOf, isOutside, matchesGlob, matchesTarget } from "../domain/policy/policy.ts";
import type { Kind } from "../domain/served.ts";
import { ABSENT } from "../domain/snapshot.ts";
import { isName, placeKey, sibling, targetKey } from "../domain/target.ts";
import { fullPattern } from "./get.ts";
import type { Ports } from "./ports/index.ts";
import { deliver, newRequestId, type Delivery, type Drafted, type Proposed } from "./propose.ts";
import { listLive } from "./readings.ts";
import { policyOf, survey } from "./survey.ts";

export interface ImportOptions {
  pattern: string;
  /** For flags whose provider names none. */
  owner?: string;
  kind?: Kind;
  claims: Claims;
  delivery: Delivery;
}

export interface Imported extends Proposed {
  skipped: { flag: string; why: string }[];
}

/** Adopts a provider's existing flags. The envelopes cite no revision, so an edit meanwhile does not void them. */
export async function importFlags(
  ports: Ports,
  { pattern: given, owner, kind, claims, delivery }: ImportOptions,
): Promise<Imported> {
  const view = await survey(ports);
  const policy = policyOf(view);
  const pattern = fullPattern(given);
  const places = environmentsOf(policy).filter(
    (each) => isOutside(policy, each) && matchesGlob(pattern.split("/").slice(0, 2).join("/"), placeKey(each)),
  );
  if (places.length === 0) throw new CannotTell(`No environment of an outside provider matches ${pattern}.`);
  const drafts: Drafted[] = [];
  const skipped: Imported["skipped"] = [];
  for (const place of places) {
    ports.progress(`Reading ${placeKey(place)}`);
    const flags = await listLive(ports, policy, place, (name) => matchesTarget(pattern, sibling(place, "flag", name)));
    const records = await view.ledger.records(`${placeKey(place)}/`);
    const taken = new Map(
      records
        .filter(({ target }) => target.type === "flag")
        .map(({ target, snapshot }) => [
          target.name.toLowerCase(),
          { name: target.name, adopted: snapshot.metadata !== undefined },
        ]),
    );
    for (const [name, { suggested }] of [...flags].sort(([one], [other]) => (one < other ? -1 : 1))) {
      const target = sibling(place, "flag", name);
      const twin = taken.get(name.toLowerCase());
      if (twin?.name === name && twin.adopted) continue;
      const requested = {
        kind: suggested?.kind ?? kind ?? "release",
        owner: suggested?.owner ?? owner,
        ...(suggested?.tags?.length && { tags: suggested.tags }),
      };
      const why = !isName(name)
        ? "Flagwright takes names of ASCII letters, digits, _, . and -."
        : twin !== undefined && twin.name !== name
          ? `It differs only by case from ${twin.name}.`
          : requested.owner === undefined && "The provider names no maintainer. Give one with --owner.";
      if (why) {
        skipped.push({ flag: targetKey(target), why });
        continue;
      }
      taken.set(name.toLowerCase(), { name, adopted: true });
      const envelope = draftEnvelope(
        newRequestId(ports, "ffchg"),
        { target, operation: "set_flag_metadata", requested },
        ABSENT,
        { ...claims, reason: claims.reason ?? "Adopt the provider's existing flag" },
      );
      drafts.push({ target, envelope });
    }
  }
  const [first, ...others] = drafts;
  if (first === undefined) return { status: "no_change", files: [], findings: [], skipped };
  return { ...(await deliver(ports, view, [first, ...others], delivery)), skipped };
}
