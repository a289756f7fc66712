import type { Call, Receipt, Served, Target } from "../../../src/domain/served.ts";
import type { Observation, Provider } from "../../../src/pipeline/ports/provider.ts";

export const keyOfTarget = ({ project, environment, name }: Omit<Target, "type">) =>
  `${project}/${environment}/${name}`;

/** What a write gives when the service sent no reply worth keeping. */
export const receipt = (execution: any, message?: string): Receipt => ({
  execution,
  provider_request_id: null,
  replies: [],
  ...(message !== undefined && { message }),
});

/** An outside flag service in memory, for every project and environment. */
export class MemoryProvider implements Provider {
  /** With `detect_afterwards` a write lands whatever it meets, as in a service with no conditional write. */
  guarantee: Provider["guarantee"] = "atomic";
  readonly flags = new Map<string, { revision: number; served: Served }>();
  /** Every write that arrived. `met` is the revision that it found. */
  readonly writes: { requestId: string; key: string; met: string | null; effective: boolean }[] = [];

  /** An edit by hand. */
  set(key: string, served: Served) {
    this.flags.set(key, { revision: (this.flags.get(key)?.revision ?? 100) + 1, served });
  }

  peek(key: string) {
    const flag = this.flags.get(key);
    return { revision: flag ? String(flag.revision) : null, served: structuredClone(flag?.served ?? {}) };
  }

  async read(target: Target): Promise<Observation> {
    const key = keyOfTarget(target);
    const { revision, served } = this.peek(key);
    return {
      revision,
      served,
      dependents: [],
      siblings: [],
      prepare: ({ served: after, requestId }) => ({
        calls: [{ method: "PUT", path: key, body: { requestId, revision, served: after } as any }],
        after,
        effects: [],
      }),
      raced: async (before) =>
        Number(revision) > Number(before.revision ?? 100) + 1 ? "Another write came in between." : undefined,
    };
  }

  async readFlags() {
    return new Map();
  }

  assertWritable() {}

  async write([call]: Call[]): Promise<Receipt> {
    const { requestId, revision, served } = call!.body as any;
    const key = call!.path;
    const met = this.peek(key).revision;
    const effective = met === revision || this.guarantee === "detect_afterwards";
    this.writes.push({ requestId, key, met, effective });
    if (effective) this.set(key, served);
    const replies = [{ status: effective ? 200 : 409, body: "" }];
    return {
      execution: effective ? "accepted" : "refused",
      provider_request_id: `write-${this.writes.length}`,
      replies,
    };
  }

  async probe() {
    return [];
  }
}
