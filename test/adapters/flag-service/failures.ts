import { expect, test } from "vitest";
import { CannotTell } from "../../../src/domain/cannot-tell.ts";
import { drive, freshName, providerFor, segmentNamed } from "./driver.ts";

/** How every outside provider must meet other writers. `open` gives a test server to dispose of. */
export function raceTests(open) {
  test("an edit between the read and the write is never overwritten unnoticed", async () => {
    await using server = await open();
    const { attempt, seed } = drive(server);
    const name = await seed({ percentage: 10 });
    server.faults.beforeNextWrite = () => server.editByHand(name, { percentage: 2 });

    const { applied, receipt } = await attempt(name, { percentage: 25 });

    expect(applied).toBe(false);
    expect((await server.peek(name)).percentage).toBe(receipt.execution === "refused" ? 2 : 25);
  });

  test("a switch-off goes through beside an edit there and back, which is reported", async () => {
    await using server = await open();
    const { attempt, seed } = drive(server);
    const name = await seed({ percentage: 10 });
    server.faults.beforeNextWrite = async () => {
      await server.editByHand(name, { percentage: 2 });
      await server.editByHand(name, { percentage: 10 });
    };

    const { after, readBack, raced } = await attempt(name, { enabled: false });

    expect(readBack.served).toEqual(after);
    expect(raced).toContain("than this change");
  });

  test("a segment's edit that races another is not taken for applied", async () => {
    await using server = await open();
    const name = freshName("segment");
    await server.editSegmentByHand(name, ["pro"]);
    server.faults.beforeNextWrite = () => server.editSegmentByHand(name, ["free"]);

    const conditions = [{ attribute: "plan", op: "in", values: ["team"] }];
    const result = await drive(server).attempt(segmentNamed(name), () => ({ segment: { match: "all", conditions } }));

    expect(result.applied).toBe(false);
  });
}

/** How every outside provider must meet a failing service. */
export function failureTests(open) {
  test.for([
    ["loseNextReply", true, { execution: "unknown" }, 25],
    ["loseNextWrite", false, { execution: "unknown" }, 10],
    ["storesSomethingElse", false, { execution: "accepted" }, 24],
    ["approvalRequired", false, { execution: "refused", message: expect.stringContaining("its own approval") }, 10],
  ])("with %s, the write is sent once and the read-back tells", async ([fault, applied, receipt, percentage]) => {
    await using server = await open();
    const { attempt, seed } = drive(server);
    const name = await seed({ percentage: 10 });
    server.faults[fault] = true;

    expect(await attempt(name, { percentage: 25 })).toMatchObject({ applied, receipt });
    expect(server.writes()).toHaveLength(1);
    expect(await server.peek(name)).toEqual({ enabled: true, percentage });
  });

  test("a read-back that keeps failing cannot tell", async () => {
    await using server = await open();
    const { attempt, seed } = drive(server);
    const name = await seed();
    server.faults.failReadBack = true;

    await expect(attempt(name, { enabled: false })).rejects.toThrow(CannotTell);
    expect(server.writes()).toHaveLength(1);
  });

  test("calls that stop half-way are unknown, and the rest are not sent", async () => {
    await using server = await open();
    const name = freshName();
    server.faults.afterNextWrite = () => (server.faults.approvalRequired = true);

    const { receipt } = await drive(server).attempt(name, {});

    expect(receipt).toMatchObject({ execution: "unknown", message: expect.stringMatching(/1 of \d calls/) });
    expect(server.writes()).toHaveLength(2);
    expect((await server.peek(name)).enabled).toBe(false);
  });

  test("a read waits out a rate limit; a write is refused by it and not sent again", async () => {
    await using server = await open();
    const { plan, provider, seed } = drive(server);
    const name = await seed();
    Object.assign(server.faults, { rateLimited: 1, rateLimitMs: 400 });
    const started = Date.now();

    const { prepared } = await plan(name, { enabled: false });
    expect(Date.now() - started).toBeGreaterThanOrEqual(390);
    server.faults.rateLimited = 1;

    expect(await provider.write(prepared.calls)).toMatchObject({ execution: "refused", replies: [{ status: 429 }] });
    expect(server.writes()).toHaveLength(1);
  });

  test("an echoed token reaches neither a receipt nor an error", async () => {
    await using server = await open();
    const { attempt, read, seed } = drive(server);
    const name = await seed();
    server.faults.echoToken = true;

    const { receipt } = await attempt(name, { enabled: false });
    server.faults.answer = { status: 400 };

    expect(receipt.replies[0].body).toContain("Sent with [redacted]");
    await expect(read(name)).rejects.toThrow("Sent with [redacted]");
  });

  test("without a write token nothing is sent", async () => {
    await using server = await open();
    const { plan, seed } = drive(server);
    const { prepared } = await plan(await seed(), { enabled: false });
    const settings = server.settings();
    settings.credentials.write.token = undefined;
    const provider = providerFor(settings, server.type);

    expect(() => provider.assertWritable()).toThrow("Set WRITE_TOKEN");
    expect(await provider.write(prepared.calls)).toMatchObject({ execution: "refused", replies: [] });
    expect(server.writes()).toEqual([]);
  });
}
