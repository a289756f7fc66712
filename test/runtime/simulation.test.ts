import { expect, test } from "vitest";
import * as runtime from "../../src/runtime/index.ts";
import { loadFlags } from "../../src/runtime/loader/index.ts";
import { configAt, flag, newSigner, retreatAt, seeded, START } from "./support/configs.ts";

const CONVERSATIONS = 100_000;
const LIVE_AT_ONCE = 200;
const random = seeded(2027);
const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)]!;
const options = { now: START };

/** Made-up operators and a source that is often down, behind or corrupt. */
function startPublisher() {
  const { fileOf, trust } = newSigner();
  const files: string[] = [];
  const killedAt: boolean[] = [];
  let retreats: runtime.Retreat[] = [];
  let percentage = 50;

  function publish(): void {
    const seq = files.length;
    if (random() < 0.3) {
      const retreat = retreatAt(seq, pick(["let_finish", "safe_point", "safe_point", "immediate"] as const));
      retreats = [...retreats.filter((old) => old.live_conversations !== retreat.live_conversations), retreat];
      percentage = 0;
    } else percentage = pick([5, 25, 50, 100]);
    const isKilled = seq > 0 && random() < 0.15;
    const flags = {
      flow: flag({ percentage }),
      guarded: flag({ percentage: 70 }),
      tone: flag({ percentage: pick([30, 60]) }),
      refunds: flag({ enabled: !isKilled }),
    };
    const refunds: Partial<runtime.Control> = {
      binding: "kill_switch",
      tools: ["refund"],
      guards: ["guarded"],
      ...(isKilled && { killed: true }),
    };
    files.push(
      fileOf(configAt(seq, flags, { controls: { flow: { retreats }, tone: { binding: "dynamic" }, refunds } })),
    );
    killedAt.push(isKilled);
  }

  publish();
  return { trust, files, killedAt, publish };
}

/** What the application itself knows, kept apart from the state under test. */
interface Live {
  state: runtime.Conversation;
  shown: Record<string, runtime.Json>;
  isMidTurn: boolean;
  isPending: boolean;
  isPlanning: boolean;
  hasAnswered: boolean;
}

test("100,000 conversations hold still through rollouts, outages, retreats and kills", async () => {
  const { trust, files, killedAt, publish } = startPublisher();
  const seen: Record<string, number> = {};
  const faults = new Set<string>();
  const note = (what: string) => (seen[what] = (seen[what] ?? 0) + 1);
  const check = (holds: boolean, fault: string) => holds || faults.add(fault);
  let knownSeq = 0;
  let serve = () => files[0]!;
  const flags = await loadFlags({
    ...trust,
    refreshMs: 0,
    source: async () => ({ text: serve() }),
    onError: () => note("outage"),
  });

  async function refresh(): Promise<void> {
    const isUp = random() < 0.7;
    const down = () => {
      throw new Error("down");
    };
    const behind = () => files[Math.max(0, knownSeq - 1)]!;
    const forged = () => files.at(-1)!.replace('"seq":', '"seq":9');
    serve = isUp ? () => files.at(-1)! : pick([down, behind, forged]);
    if (isUp) knownSeq = files.length - 1;
    await flags.refresh();
  }

  function adopt(live: Live, { conversation }: runtime.Synced, moment: "turn" | "step"): void {
    const isSafe = live.hasAnswered && !live.isMidTurn && !live.isPending && !live.isPlanning;
    for (const { flag: name, cause, from, to } of conversation.conversions.slice(live.state.conversions.length)) {
      note(cause);
      check(from === live.shown[name], "a conversion misstates what was served");
      if (cause === "safe_point") check(isSafe, "a conversion away from a safe point");
      if (cause === "dynamic")
        check(moment === "turn" && !live.isPending && name !== "flow" && name !== "guarded", "a stray dynamic change");
      if (cause === "kill_switch") check(killedAt[knownSeq]!, "a kill that nobody made");
      live.shown[name] = to;
    }
    live.state = conversation;
    for (const name in live.shown)
      check(runtime.flagValue(conversation, name, null) === live.shown[name], "an unrecorded change");
    if (killedAt[knownSeq]) check(live.shown.guarded === "stable", "a guarded flag outlived its kill");
    for (const { live_conversations: manner, version } of flags.config.controls.flow!.retreats!) {
      const isDue =
        version.seq > conversation.configVersion.seq && (manner === "immediate" || (manner === "safe_point" && isSafe));
      if (isDue) check(live.shown.flow === "stable", "a retreat was missed");
    }
  }

  async function advance(live: Live): Promise<void> {
    const record = (event: runtime.ConversationEvent) => (live.state = runtime.recordEvent(live.state, event, options));
    if (!live.isMidTurn) {
      adopt(live, runtime.startTurn(live.state, flags.config, {}, options), "turn");
      live.isMidTurn = true;
      return;
    }
    const roll = random();
    if (roll < 0.3 && live.isPending) {
      // The call comes before any sync: the kill must not depend on one.
      const result = await runtime.executeTool(live.state, flags.config, { name: "refund" }, () => "paid");
      check(result.ok === !killedAt[knownSeq], "a tool call ignored the refreshed config");
      note(result.ok ? "tool_ran" : result.error);
      record({ type: "tool_returned", callId: "call", ok: result.ok });
      live.isPending = false;
    } else if (roll < 0.3) {
      record({ type: "tool_called", callId: "call" });
      live.isPending = true;
    } else if (roll < 0.4) {
      live.isPlanning = !live.isPlanning;
      record({ type: live.isPlanning ? "plan_opened" : "plan_closed" });
    } else {
      record({ type: "answer_delivered" });
      Object.assign(live, { isMidTurn: false, hasAnswered: true });
    }
    adopt(live, runtime.syncConversation(live.state, flags.config, options), "step");
  }

  const pool: Live[] = [];
  for (let begun = 0; begun < CONVERSATIONS || pool.length > 0;) {
    if (pool.length < LIVE_AT_ONCE && begun < CONVERSATIONS) {
      const state = runtime.resolveFlagsForConversation(flags.config, `conv-${begun++}`, {}, options);
      pool.push({
        state,
        shown: { ...state.values },
        isMidTurn: false,
        isPending: false,
        isPlanning: false,
        hasAnswered: false,
      });
    }
    if (random() < 0.001) publish();
    if (random() < 0.002) await refresh();
    const live = pick(pool);
    await advance(live);
    if (live.isMidTurn || random() < 0.6) continue;
    pool.splice(pool.indexOf(live), 1);
    note("ended");
  }

  expect([...faults]).toEqual([]);
  expect(seen.ended).toBe(CONVERSATIONS);
  for (const what of ["outage", "safe_point", "immediate", "kill_switch", "dynamic", "tool_ran", "tool_unavailable"]) {
    expect({ what, isExercised: seen[what]! > 100 }).toEqual({ what, isExercised: true });
  }
});
