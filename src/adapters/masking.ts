import { sameJson } from "../domain/canonical-json.ts";
import { redact } from "../domain/credentials.ts";
import type { Prepared, Reading, Served, Wanted } from "../domain/served.ts";
import type { Observation, Provider } from "../pipeline/ports/provider.ts";
import { isRecord } from "../runtime/record.ts";
import { MASK } from "./http/redaction.ts";

/** Keeps a credential that a flag holds, such as in a variant, out of the ledger and the card, and in the flag. */
export function withMasking(provider: Provider): Provider {
  return {
    ...provider,
    async read(target, options) {
      const observation = await provider.read(target, options);
      return { ...maskedReading(observation), prepare: (wanted) => prepareMasked(observation, wanted) };
    },
    async readFlags(wanted) {
      const flags = await provider.readFlags(wanted);
      return new Map([...flags].map(([name, reading]) => [name, maskedReading(reading)]));
    },
  };
}

function maskedReading<Given extends Reading>(reading: Given): Given {
  return { ...reading, served: masked(reading.served), suggested: masked(reading.suggested) };
}

function prepareMasked(observation: Observation, wanted: Wanted): Prepared {
  const served = unmasked(wanted.served, observation.served) as Served;
  const prepared = observation.prepare({ ...wanted, served });
  const shown = masked(prepared);
  if ("refused" in shown || !JSON.stringify(shown.calls).includes(MASK)) return shown;
  // The ledger records each call whole, and a masked call would write the mask over the real value.
  return {
    refused: "The part of the flag that this would write holds a credential, which the ledger must not record.",
    fix: "Make this change in the provider itself, or keep the credential outside the flag.",
  };
}

/** It has the same shape: only text changes. */
function masked<Value>(value: Value): Value {
  const walk = (each: unknown): unknown => {
    if (typeof each === "string") return redact(each);
    if (Array.isArray(each)) return each.map(walk);
    return isRecord(each)
      ? Object.fromEntries(Object.entries(each).map(([key, own]) => [redact(key), walk(own)]))
      : each;
  };
  return walk(value) as Value;
}

/** `wanted`, with the real content back in each part that it leaves as it was read. */
function unmasked(wanted: unknown, real: unknown): unknown {
  if (real !== undefined && sameJson(wanted, masked(real))) return real;
  if (Array.isArray(wanted) && Array.isArray(real))
    return wanted.map((each, at) => unmasked(each, counterpart(each, at, real)));
  if (!isRecord(wanted) || !isRecord(real)) return wanted;
  return Object.fromEntries(Object.entries(wanted).map(([key, each]) => [key, unmasked(each, real[key])]));
}

/** Rules move, and all masks look alike, so by its place a rule could be given another's credential. */
function counterpart(wanted: unknown, at: number, real: unknown[]): unknown {
  if (!isRecord(wanted) || typeof wanted.id !== "string") return real[at];
  const [only, ...others] = real.filter((each) => isRecord(each) && masked(each.id) === wanted.id);
  return others.length === 0 ? only : undefined;
}
