import { refuse } from "../mapping/plan.ts";
import { firstVariant } from "./layout.ts";
import type { Prerequisite } from "./shapes.ts";
import type { Palette, Parents } from "./state.ts";

/** The model asks for "anything but the fallback". LaunchDarkly asks for one variation, so it must be the only other. */
function onlyVariant(parent: Palette | undefined): number | undefined {
  return parent?.variations.length === 2 && parent.offVariation !== undefined ? firstVariant(parent) : undefined;
}

export function isModelled({ key, variation }: Prerequisite, parents: Parents): boolean {
  return variation === onlyVariant(parents.get(key));
}

export function prerequisitesFor(names: string[], stored: Prerequisite[], parents: Parents): Prerequisite[] {
  const kept = stored.filter((each) => !isModelled(each, parents) || names.includes(each.key));
  const added = names.filter((name) => !kept.some(({ key }) => key === name));
  return [...kept, ...added.map((key) => ({ key, variation: requiredVariation(key, parents) }))];
}

function requiredVariation(name: string, parents: Parents): number {
  const parent = parents.get(name);
  if (!parents.has(name)) refuse(`"${name}" was not read with this flag.`, "Add the prerequisite in LaunchDarkly.");
  if (!parent) refuse(`LaunchDarkly has no flag "${name}" in this project.`, "Create it first.");
  return (
    onlyVariant(parent) ??
    refuse(
      `A prerequisite in LaunchDarkly requires one variation, and "${name}" has several besides its off variation.`,
      "Add the prerequisite in LaunchDarkly, where you can choose which.",
    )
  );
}
