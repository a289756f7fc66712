import { createAdministration, type Administration } from "../adapters/github/administration.ts";
import { hostKeysOf } from "../adapters/github/deploy-key.ts";
import { createSettings, type About } from "../adapters/github/settings.ts";
import { orError } from "../pipeline/concurrently.ts";
import type { Block } from "../views/page.ts";
import { holds, type Check } from "./checks/check.ts";
import { checkSafeguards } from "./checks/safeguards.ts";
import { BLANK_SETTINGS, isGitHubCom, type Site } from "./checks/site.ts";
import { isYes, type Interview } from "./choices.ts";
import type { GitHub } from "./github.ts";

export interface Secured {
  /** `steps`: there was no admin's token, so `left` is what a new repository would need. */
  mode: "made" | "shown" | "steps";
  made: string[];
  left: Check[];
  /** What was shown, and is made once that is agreed to. */
  planned?: Check[];
  /** What GitHub refused. */
  errors: string[];
}

export type Plot = Omit<Site, "address" | "about" | "settings">;

const UNKNOWN: About = { admin: false, private: false, organization: false, defaultBranch: undefined, free: false };

/** Shows the settings that are missing and, once they are agreed to, makes them. What was made is read back. */
export async function secure(
  { ports, options, ask }: Interview,
  { address, access }: GitHub,
  { plot, workflowIsLive, say }: { plot: Plot; workflowIsLive: boolean; say: (blocks: Block[]) => void },
): Promise<Secured> {
  const faults = async (site: Site) => (await checkSafeguards(site)).filter(({ result }) => result !== "ok");
  if (access instanceof Error || !access.about.admin || options.steps) {
    const about = access instanceof Error ? UNKNOWN : access.about;
    // github.com is known to publish them.
    const hostKeys = async () =>
      access instanceof Error ? (isGitHubCom(address) ? ["published"] : []) : hostKeysOf(access.client);
    const left = await faults({ ...plot, address, about, settings: { ...BLANK_SETTINGS, hostKeys } });
    return { mode: "steps", made: [], left, errors: [] };
  }

  const { client, about } = access;
  const site = { ...plot, address, about, settings: createSettings(client, address.repository, about) };
  const found = await faults(site);
  const plan = planOf(found, { workflowIsLive });
  if (plan.length === 0) return { mode: "made", made: [], left: found, errors: [] };
  say([
    { paragraph: [`Settings to make in ${address.repository}:`] },
    { list: plan.map(({ remedy }) => [remedy?.summary ?? ""]) },
  ]);
  if (!options.yes && !isYes(await ask?.("Make them now? [y/N]")))
    return { mode: "shown", made: [], left: found.filter((check) => !plan.includes(check)), planned: plan, errors: [] };

  const done = await carryOut(createAdministration(client, address.repository), plan, (message) =>
    ports.progress(message),
  );
  const left = await faults(site);
  const unseen = done.made.filter((name) => left.some((check) => check.name === name && !holds(check)));
  return {
    mode: "made",
    made: done.made.filter((name) => !unseen.includes(name)),
    left,
    errors: [...done.errors, ...unseen.map((name) => `${name}: GitHub accepted the change, but does not show it.`)],
  };
}

/** The faults that can be mended now, without a person. */
function planOf(faults: Check[], { workflowIsLive }: { workflowIsLive: boolean }): Check[] {
  const plan: Check[] = [];
  const stays = (name: string) => faults.some((each) => each.name === name && !holds(each) && !plan.includes(each));
  for (const check of faults) {
    const { steps, after = [], needsWorkflow = false } = check.remedy ?? {};
    if (steps?.every(({ run }) => run) && !after.some(stays) && (workflowIsLive || !needsWorkflow)) plan.push(check);
  }
  return plan;
}

async function carryOut(
  admin: Administration,
  plan: Check[],
  progress: (message: string) => void,
): Promise<Pick<Secured, "made" | "errors">> {
  const [made, errors]: [string[], string[]] = [[], []];
  const unmade = (wanted: string) => plan.some(({ name }) => name === wanted) && !made.includes(wanted);
  for (const { name, remedy } of plan) {
    if (remedy === undefined || remedy.after?.some(unmade)) continue;
    progress(`Setting up: ${name}`);
    const failure = await orError(async () => {
      for (const { run } of remedy.steps) await run?.(admin);
    });
    if (failure instanceof Error) errors.push(`${name}: ${failure.message}`);
    else made.push(name);
  }
  return { made, errors };
}
