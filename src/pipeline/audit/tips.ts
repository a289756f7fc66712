import { orError } from "../concurrently.ts";
import type { Ports } from "../ports/index.ts";
import type { Tips } from "../ports/repository.ts";

/** An audit works offline, on the copy that this clone has. */
export async function auditTips(ports: Ports): Promise<Tips & { fetched: boolean }> {
  const tips = await orError(() => ports.repository.sync());
  if (!(tips instanceof Error)) return { ...tips, fetched: true };
  ports.progress(`Using this clone's last copy of the ledger. ${tips.message}`);
  return { ...(await ports.repository.lastTips()), fetched: false };
}
