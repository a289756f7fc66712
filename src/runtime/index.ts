export {
  compareVariants,
  startComparison,
  type Comparison,
  type CompareOptions,
  type ComparisonReport,
  type FlagReport,
} from "./comparison/comparison.ts";
export type { Interval } from "./comparison/statistics.ts";
export { METRICS, type Counts, type Metric } from "./comparison/tally.ts";
export type { CohortReport, SideReport, VariantReport, Warning } from "./comparison/verdict.ts";
export { parseConfig, type Config } from "./config.ts";
export { conversationOutcome, type Assignment, type Outcome, type OutcomeOptions } from "./conversation/outcome.ts";
export { isAtSafePoint, recordEvent, type ConversationEvent } from "./conversation/progress.ts";
export { resolveFlagsForConversation, type ResolveOptions } from "./conversation/resolve.ts";
export {
  flagValue,
  type Conversation,
  type Conversion,
  type Progress,
  type StoredDecision,
  type ToolKill,
} from "./conversation/state.ts";
export { executeTool, toolsForTurn, type ToolResult } from "./conversation/tools.ts";
export { startTurn, syncConversation, type Synced } from "./conversation/turn.ts";
export { evaluate, type Decision, type Reason } from "./evaluate.ts";
export type { Condition, Context, Flag, Json, Rule, Segment } from "./flag.ts";
export type { Binding, ConfigVersion, Control, Published, Retreat } from "./published.ts";
