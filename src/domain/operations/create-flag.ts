import { Optional, Partial } from "typebox";
import { conditionsFrom, ruleFrom } from "../canonical-part.ts";
import { closed } from "../document/schema-parts.ts";
import { FIELDS, METADATA_FIELDS } from "../part.ts";
import { defaultBinding, metadataFrom } from "../snapshot.ts";
import { operation } from "./operation.ts";

const { enabled, variant, fallback, percentage } = FIELDS;

export const createFlag = operation({
  summary: "Create a flag, with its kind, owner and expiry date.",
  subject: "flag",
  changes: "served",
  creates: true,
  irreversible: "Switch the flag off, then archive it.",
  expected: closed({}),
  requested: closed({
    ...Partial(closed(METADATA_FIELDS)).properties,
    kind: METADATA_FIELDS.kind,
    owner: METADATA_FIELDS.owner,
    enabled,
    variant,
    fallback,
    percentage,
    exclude: Optional(FIELDS.exclude),
    prerequisites: Optional(FIELDS.prerequisites),
    allowlist: Optional(FIELDS.allowlist),
    rules: Optional(FIELDS.rules),
  }),

  defaults: ({ kind }) => ({
    ...Object.fromEntries(
      ["exclude", "prerequisites", "allowlist", "rules", "tags", "tools", "guards"].map((key) => [key, []]),
    ),
    writes_data: false,
    flow: false,
    binding: defaultBinding(kind),
  }),

  malformed({ expected, requested: { rules = [] } }) {
    const problems = rules.flatMap(({ id }, index) =>
      rules.findIndex((rule) => rule.id === id) === index
        ? []
        : [{ message: `Two rules have the id ${id}.`, fix: "Rename one.", at: ["requested", "rules", index] }],
    );
    if ("revision" in expected && expected.revision !== null) {
      problems.push({ message: "A new flag has no revision yet.", fix: "Use null.", at: ["expected", "revision"] });
    }
    return problems.map((problem) => ({ code: "invalid-value", ...problem }));
  },

  get: () => ({}),

  set: ({ revision }, { requested }) => ({
    revision,
    metadata: metadataFrom(requested),
    flag: {
      enabled: requested.enabled,
      exclude: conditionsFrom(requested.exclude),
      prerequisites: requested.prerequisites ?? [],
      allowlist: conditionsFrom(requested.allowlist),
      rules: requested.rules?.map(ruleFrom) ?? [],
      percentage: requested.percentage,
      variant: requested.variant,
      fallback: requested.fallback,
    },
  }),
});
