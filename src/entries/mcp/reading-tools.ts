import type { McpServer } from "@modelcontextprotocol/server";
import { Boolean as BooleanType, Integer, Optional } from "typebox";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { closed, RequestId, text } from "../../domain/document/schema-parts.ts";
import type { Result } from "../../domain/ledger/result.ts";
import { targetKey } from "../../domain/target.ts";
import { absenceOf, flagReport, getFlag, listFlags } from "../../pipeline/get.ts";
import { awaitStatus } from "../../pipeline/status.ts";
import { DECIDE_AGAIN } from "../proposed.ts";
import type { Answer } from "./answer.ts";
import { inputOf, Key, targetOf } from "./input.ts";

const PAGE_SIZE = 100;
/** Clients commonly give up on a call after a minute. */
const MAX_WAIT_SECONDS = 45;
const annotations = { readOnlyHint: true, openWorldHint: false };

const STOP = "Stop, and tell a person. Make no change that depends on this one.";
const ADVICE: Record<Result["status"], string> = {
  applied: "It was written, and read back as requested.",
  no_change: "It was already so.",
  pending: "It has no result yet, so do not take it as done. Ask again later.",
  stale: `Nothing was written. ${DECIDE_AGAIN} Do not just send the request again.`,
  rejected: "Nothing was written. The findings say why.",
  denied: "A person refused it. Do not propose it again unless they ask.",
  withdrawn: "It was taken back, and nothing was written.",
  failed: `The provider refused it. ${STOP}`,
  needs_review: `Nothing was written. ${STOP}`,
  unverified: `It may have been written. ${STOP}`,
  diverged: `The flag is not as was approved. ${STOP}`,
};

export function addReadingTools(server: McpServer, answer: Answer): void {
  server.registerTool(
    "get_flag",
    {
      description: "Read a flag or segment whole, with the revision that a proposal must cite. `value` is on or off.",
      inputSchema: inputOf(closed({ flag: Key })),
      annotations,
    },
    ({ flag }) =>
      answer(async (ports) => {
        const current = await getFlag(ports, targetOf(flag));
        const absence = absenceOf(current);
        if (absence !== undefined) throw new CannotTell(`${absence} list_flag_metadata has the names.`);
        return flagReport(current);
      }),
  );

  const Listing = closed({
    pattern: Optional(text("a project, project/environment, or project/environment/name with *", 300)),
    archived: Optional(BooleanType({ description: "true to include archived flags" })),
    after: Optional(text("`next` from the last call, for the following page", 400)),
  });
  server.registerTool(
    "list_flag_metadata",
    {
      description: `List flags and segments with their kind, owner, expiry and description, ${PAGE_SIZE} at a time.`,
      inputSchema: inputOf(Listing),
      annotations,
    },
    ({ pattern, archived = false, after = "" }) =>
      answer(async (ports) => {
        const flags = (await listFlags(ports, pattern === undefined ? [] : [pattern]))
          .filter(({ target, snapshot }) => targetKey(target) > after && (archived || !snapshot.archived))
          .map(({ target, snapshot, hold }) => ({
            flag: targetKey(target),
            ...snapshot.metadata,
            archived: snapshot.archived,
            on_hold: hold && true,
          }))
          .sort((one, other) => (one.flag < other.flag ? -1 : 1));
        return { flags: flags.slice(0, PAGE_SIZE), next: flags.length > PAGE_SIZE ? flags[PAGE_SIZE - 1]?.flag : null };
      }),
  );

  const description = `how long to wait for a result, up to ${MAX_WAIT_SECONDS}`;
  const wait_seconds = Optional(Integer({ minimum: 0, maximum: MAX_WAIT_SECONDS, description }));
  server.registerTool(
    "get_request_status",
    {
      description: "Read what became of a proposal. Only `applied` and `no_change` are success.",
      inputSchema: inputOf(closed({ request_id: RequestId, wait_seconds })),
      annotations,
    },
    (given, { mcpReq }) =>
      answer(async (ports) => {
        const result = await awaitStatus(ports, given.request_id, (given.wait_seconds ?? 0) * 1000, mcpReq.signal);
        return { ...result, advice: ADVICE[result.status] };
      }),
  );
}
