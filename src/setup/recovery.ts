import { resolve } from "node:path";
import type { Clone } from "../adapters/git/clone.ts";
import { fetchIfMissing, formerTips, strayCommits } from "../adapters/git/former-tips.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { signerFrom } from "../domain/ledger/keys.ts";
import { KEYS_PATH } from "../domain/paths.ts";
import type { Ports } from "../pipeline/ports/index.ts";
import { recover, type RecoverReport } from "../pipeline/recover/recover.ts";
import { shellWord } from "../views/escape.ts";
import { code, rich, strong, type Block } from "../views/page.ts";
import { resultsBlocks } from "../views/result-comment.ts";
import { listedKeys, readKey, takeUp } from "./spare-keys.ts";
import { LEDGER_KEY, WRITE_ENVIRONMENT } from "./templates/workflow.ts";

export interface RecoveryOptions {
  reason: string;
  from?: string;
  /** A file. */
  key?: string;
  acceptLoss?: boolean;
  dryRun?: boolean;
}

export interface Recovered extends RecoverReport {
  /** The commands that finish a change of keys. */
  next: string[];
}

/** Recovers the ledger from what this clone has seen, and with `key` also takes that key up. */
export async function recoverHere(
  ports: Ports & { clone: Clone },
  options: RecoveryOptions,
  cwd: string,
): Promise<Recovered> {
  const { clone } = ports;
  const { reason, from, acceptLoss = false, dryRun = false } = options;
  const file = options.key === undefined ? undefined : resolve(cwd, options.key);
  const key = file === undefined ? undefined : await readKey(file);
  if (key !== undefined && !(await listedKeys(clone)).keys.some(({ id }) => id === signerFrom(key).id))
    throw new CannotTell(`That key is not in this work tree's ${KEYS_PATH}. Pull, or make one with --add-key.`);
  if (from !== undefined) await fetchIfMissing(clone, from);
  const signing =
    key === undefined
      ? ports
      : { ...ports, signer: async () => signerFrom(key), secrets: [...ports.secrets, key.trim()] };
  const report = await recover(signing, {
    reason,
    from,
    acceptLoss,
    dryRun,
    takeOver: key !== undefined,
    formerTips: await formerTips(clone),
    strays: () => strayCommits(clone),
  });
  if (file === undefined || key === undefined || report.status !== "recovered") return { ...report, next: [] };
  const retired = await takeUp(clone, key, report.entry.seq - 1);
  const next = [
    ...(clone.origin ? [`gh secret set ${LEDGER_KEY} --env ${WRITE_ENVIRONMENT} < ${shellWord(file)}`] : []),
    ...(retired ? [commitKeys("Retire the old ledger key")] : []),
  ];
  return { ...report, next };
}

function commitKeys(subject: string): string {
  return `git commit -m "${subject}" -- :/${KEYS_PATH}`;
}

export function spareKeyBlocks({ key_id, key_file }: { key_id: string; key_file: string }): Block[] {
  return [
    {
      paragraph: rich`Made the spare key ${code(key_id)}. Its private half is ${code(key_file)}: keep that away from CI, as in a password manager.`,
    },
    { paragraph: rich`Get ${code(KEYS_PATH)} onto the default branch, and ship it with every application:` },
    { fence: "sh", lines: [commitKeys("Add a spare ledger key")] },
    { paragraph: ["To sign with it from then on:"] },
    { fence: "sh", lines: [`flagwright recover --key ${shellWord(key_file)} --reason "Routine rotation"`] },
  ];
}

export function recoveryBlocks({ status, entry, results, losses, next }: Recovered): Block[] {
  const from = entry.from_commit === null ? ["nothing"] : rich`commit ${code(entry.from_commit)}`;
  const headline = {
    recovered: "Recovered.",
    planned: "Nothing was written.",
    refused: "Refused, and nothing was written.",
  };
  const verb = status === "recovered" ? "continues" : "would continue";
  const blocks: Block[] = [
    {
      paragraph: rich`${strong(headline[status])} Entry ${entry.seq} ${verb} from ${from}, with the key ${code(entry.key_id)}, in epoch ${entry.epoch}.`,
    },
  ];
  if (results.length > 0) {
    const intro = `What was merged since ${status === "recovered" ? "is" : "would be"} recorded like this:`;
    blocks.push({ paragraph: [intro] }, ...resultsBlocks(results, 50));
  }
  if (losses.length > 0) blocks.push({ alert: "warning", lines: losses.map((loss) => [loss]) });
  if (status !== "recovered" && losses.length > 0)
    blocks.push({ paragraph: rich`Give a newer copy with ${code("--from")}, or go on with ${code("--accept-loss")}.` });
  if (next.length > 0)
    blocks.push(
      { paragraph: ["Now run this, and get the commit onto the default branch:"] },
      { fence: "sh", lines: next },
    );
  if (next.some((line) => line.includes("--env")))
    blocks.push({
      paragraph: rich`A private repository on the free plan has no environments: leave out ${code(`--env ${WRITE_ENVIRONMENT}`)}.`,
    });
  return blocks;
}
