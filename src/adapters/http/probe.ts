import { CannotTell } from "../../domain/cannot-tell.ts";
import type { Access, Probe } from "../../pipeline/ports/provider.ts";
import type { Service } from "./exchange.ts";

export type Verdict = Omit<Probe, "name">;

/** Runs a check that needs the credentials of `roles`. One that is not set is no failure. */
export async function probing(
  { name, service, roles }: { name: string; service: Service; roles: Access[] },
  check: () => Promise<Verdict>,
): Promise<Probe> {
  const unset = roles.map((role) => service.credentials[role]).find(({ token }) => !token?.trim());
  if (unset) return { name, result: "could_not_check", detail: `${unset.variable} is not set.` };
  try {
    return { name, ...(await check()) };
  } catch (error) {
    if (error instanceof CannotTell) return { name, result: "failed", detail: error.message };
    throw error;
  }
}
