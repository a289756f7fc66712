import type { Json } from "../../runtime/flag.ts";
import { AnyJson, fits } from "../http/shape.ts";
import { refuse } from "../mapping/plan.ts";
import type { Variant } from "./shapes.ts";

export const STANDARD_VARIANT_NAME = "value";
const WHOLE_WEIGHT = 1000;

/** What a strategy gives those whom it admits: the payload of its one variant, or else just `true`. */
export interface Offer {
  value: Json;
  variantName?: string;
  /** Variants that are not one plain payload. */
  variants?: Variant[];
}

export function offerOf(variants: Variant[]): Offer {
  const [first, second] = variants;
  if (!first) return { value: true };
  const value = second || !first.payload ? undefined : payloadValue(first.payload);
  if (value === undefined || typeof value === "boolean") return { value: true, variants };
  return { value, variantName: first.name };
}

function payloadValue({ type, value }: NonNullable<Variant["payload"]>): Json | undefined {
  if (type === "string") return value;
  if (type !== "json" && type !== "number") return undefined;
  try {
    const parsed: unknown = JSON.parse(value, (_, part: unknown) => {
      if (part === Infinity || part === -Infinity) throw new RangeError("Too large for JSON.");
      return part;
    });
    return fits(AnyJson, parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

export function variantsOf({ value, variantName = STANDARD_VARIANT_NAME, variants = [] }: Offer): Variant[] {
  if (value === true) return variants;
  if (variants.length > 0) {
    refuse("The strategy has variants of its own in Unleash, which one value would replace.", "Edit them in Unleash.");
  }
  if (value === false || value === "") {
    refuse(
      `Unleash cannot serve ${JSON.stringify(value)} as a variant.`,
      "Serve another value, or switch the flag off.",
    );
  }
  const payload =
    typeof value === "string"
      ? { type: "string", value }
      : { type: typeof value === "number" ? "number" : "json", value: JSON.stringify(value) };
  return [{ name: variantName, weight: WHOLE_WEIGHT, weightType: "variable", stickiness: "default", payload }];
}
