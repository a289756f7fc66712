import { Optional } from "typebox";
import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation, withFlag } from "./operation.ts";

export const retreatVariant = operation({
  summary: "Let no new conversation into the variant, and say what becomes of those that are in it.",
  subject: "flag",
  changes: "served",
  expected: closed({ percentage: FIELDS.percentage, value: Optional(FIELDS.value) }),
  requested: closed({ live_conversations: FIELDS.live_conversations }),
  get: ({ flag }) => ({ percentage: flag?.percentage, value: flag?.enabled }),
  set(snapshot) {
    const { flag, unmodelled } = snapshot;
    // A rule or the allowlist is a way in that the slice does not close.
    const otherWayIn =
      unmodelled !== undefined || flag?.allowlist.length !== 0 || flag.rules.some((rule) => rule.percentage > 0);
    // A kill switch holds its tools and flags back only while it is off.
    const off = otherWayIn || snapshot.metadata?.binding === "kill_switch";
    return withFlag(snapshot, { percentage: 0, ...(off && { enabled: false }) });
  },
});
