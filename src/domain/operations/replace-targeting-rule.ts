import { Partial } from "typebox";
import { conditionsFrom, ruleFrom } from "../canonical-part.ts";
import { closed } from "../document/schema-parts.ts";
import { listed } from "../finding.ts";
import { FIELDS, type Part } from "../part.ts";
import { operation, unknownRule, withFlag, type Asked } from "./operation.ts";

const PARTS = ["rule", "allowlist", "exclude", "prerequisites"] as const;
const { rule, position, allowlist, exclude, prerequisites } = FIELDS;
const Targeting = Partial(closed({ rule, position, allowlist, exclude, prerequisites }), {
  additionalProperties: false,
});

const partsIn = (part: Part) => PARTS.filter((key) => part[key] !== undefined);
const ruleId = ({ expected, requested }: Asked) => (requested.rule ?? expected.rule)?.id;

export const replaceTargetingRule = operation({
  summary:
    "Add, replace, move or remove one whole rule, or replace the allowlist, the exclusions or the prerequisites.",
  subject: "flag",
  changes: "served",
  expected: Targeting,
  requested: Targeting,

  malformed({ expected, requested }) {
    const problem = (message: string, fix: string) => [{ code: "invalid-value", message, fix, at: ["requested"] }];
    const [part, ...others] = partsIn(requested);
    if (part === undefined || others.length > 0) {
      return problem("An envelope changes one part of the targeting.", `Request one of ${listed(PARTS, "or")}.`);
    }
    if (partsIn(expected).join() !== part) {
      return problem(`expected does not show the ${part} that is replaced.`, `Give expected.${part}, and only that.`);
    }
    if (requested.position !== undefined && !requested.rule) {
      return problem("position has no rule to place.", "Remove it.");
    }
    if (part === "rule" && ruleId({ expected, requested }) === undefined) {
      return problem("Both rules are null.", "To remove a rule, give it whole in expected.rule.");
    }
    return expected.rule && requested.rule && expected.rule.id !== requested.rule.id
      ? problem("The expected and the requested rule have different ids.", "To add a rule, set expected.rule to null.")
      : [];
  },

  get({ flag }, asked) {
    const [part = "rule"] = partsIn(asked.requested);
    if (part !== "rule") return { [part]: flag?.[part] };
    const index = flag?.rules.findIndex(({ id }) => id === ruleId(asked)) ?? -1;
    return index < 0 ? { rule: null } : { rule: flag?.rules[index], position: index + 1 };
  },

  set(snapshot, asked) {
    const { requested } = asked;
    if (requested.allowlist) return withFlag(snapshot, { allowlist: conditionsFrom(requested.allowlist) });
    if (requested.exclude) return withFlag(snapshot, { exclude: conditionsFrom(requested.exclude) });
    if (requested.prerequisites) return withFlag(snapshot, { prerequisites: requested.prerequisites });
    const rules = snapshot.flag?.rules ?? [];
    const index = rules.findIndex(({ id }) => id === ruleId(asked));
    const others = rules.filter((_, at) => at !== index);
    if (!requested.rule)
      return index < 0 ? unknownRule(snapshot, ruleId(asked)) : withFlag(snapshot, { rules: others });
    const place = requested.position ?? (index < 0 ? rules.length : index) + 1;
    if (place > others.length + 1) {
      const fix = `Use a position from 1 to ${others.length + 1}.`;
      return { code: "invalid-value", message: `There is no position ${place}.`, fix, at: ["requested", "position"] };
    }
    return withFlag(snapshot, { rules: others.toSpliced(place - 1, 0, ruleFrom(requested.rule)) });
  },
});
