import type { Format } from "ajv";
import { canonicalMoment, durationMs } from "../time.ts";

export const formats: Record<string, Format> = {
  moment: (text: string) => canonicalMoment(text) !== undefined,
  instant: (text: string) => canonicalMoment(text)?.includes("T") === true,
  duration: (text: string) => !Number.isNaN(durationMs(text)),
  // `multipleOf: 0.001` refuses 4.35, whose quotient is not whole in floating point.
  thousandths: { type: "number", validate: (value: number) => Math.round(value * 1000) / 1000 === value },
};
