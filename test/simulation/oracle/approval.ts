import { DAY, isLive, isOutside, OPS_TEAM } from "../cast.ts";

export interface Facts {
  key: string;
  /** How it reached the default branch, as the forge knows it. */
  landing: any;
  /** As it was just before. */
  codeowners: string;
  policy: any;
  now: number;
}

export function ownersOf({ key, codeowners }: Pick<Facts, "key" | "codeowners">) {
  return isOutside(key) ? OPS_TEAM : codeowners.split("\n")[0]!.split(" @").slice(1);
}

/** Who counts, and whether that is enough. `mayLapse`: an act that once counted no longer does. */
export function approvalOf(facts: Facts, { metadata, switchOff }: { metadata: any; switchOff: boolean }) {
  const { key, landing, policy, now } = facts;
  const valid = landing.acts.filter(
    ({ by, kind, at }: any) =>
      !by.bot &&
      by.id !== "guest" &&
      (by.id !== landing.author.id || policy.approval.allow_self) &&
      (kind === "merge" || Date.parse(at) > Date.parse(landing.lastPushAt)),
  );
  const fresh = valid.filter(({ at }: any) => now - Date.parse(at) <= DAY);
  const count = metadata?.kind === "permission" ? 2 : isLive(key) ? 1 : 0;
  const named = metadata?.tags?.includes("payments") && !switchOff ? ["ana"] : [];
  const among = (acts: any[], ids: string[]) => ids.filter((id) => acts.some(({ by }) => by.id === id));
  const owners = count > 0 ? ownersOf(facts) : [];
  const isMet = (acts: any[]) => among(acts, owners).length >= count && among(acts, named).length === named.length;
  return {
    state: isMet(fresh) ? "approved" : isMet(valid) ? "lapsed" : "missing",
    isGivenBy: (ids: string[]) =>
      ids.every((id) => among(fresh, [...owners, ...named]).includes(id)) &&
      isMet(fresh.filter(({ by }: any) => ids.includes(by.id))),
    mayLapse: fresh.length < valid.length,
  };
}
