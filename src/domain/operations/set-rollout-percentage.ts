import { Optional } from "typebox";
import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation, unknownRule, withFlag } from "./operation.ts";

const Rollout = closed({ percentage: FIELDS.percentage, rule_id: Optional(FIELDS.rule_id) });

export const setRolloutPercentage = operation({
  summary: "Set the share of conversations that get the variant: of everyone else, or of one rule.",
  subject: "flag",
  changes: "served",
  expected: Rollout,
  requested: Rollout,
  get({ flag }, { requested: { rule_id } }) {
    if (rule_id === undefined) return { percentage: flag?.percentage };
    return { percentage: flag?.rules.find((rule) => rule.id === rule_id)?.percentage, rule_id };
  },
  set(snapshot, { requested: { percentage, rule_id } }) {
    if (rule_id === undefined) return withFlag(snapshot, { percentage });
    const rules = snapshot.flag?.rules ?? [];
    if (!rules.some((rule) => rule.id === rule_id)) return unknownRule(snapshot, rule_id);
    return withFlag(snapshot, { rules: rules.map((rule) => (rule.id === rule_id ? { ...rule, percentage } : rule)) });
  },
});
