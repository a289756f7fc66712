import { orError } from "../concurrently.ts";
import type { Ports } from "../ports/index.ts";
import type { Tips } from "../ports/repository.ts";
import { survey, type View } from "../survey.ts";

/** An audit works offline, on the copy that this clone has. */
export async function auditTips(ports: Ports): Promise<Tips & { fetched: boolean }> {
  const tips = await orError(() => ports.repository.sync());
  if (!(tips instanceof Error)) return { ...tips, fetched: true };
  const last = await ports.repository.lastTips();
  if (last.ledger === null) throw tips;
  ports.progress(`Using this clone's last copy of the ledger. ${tips.message}`);
  return { ...last, fetched: false };
}

export async function auditView(ports: Ports): Promise<View> {
  return survey(ports, await auditTips(ports));
}
