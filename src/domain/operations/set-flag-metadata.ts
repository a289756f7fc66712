import { Partial } from "typebox";
import { closed } from "../document/schema-parts.ts";
import { NULLABLE_METADATA_FIELDS } from "../part.ts";
import { METADATA_KEYS, metadataFrom } from "../snapshot.ts";
import { operation } from "./operation.ts";

const Fields = Partial(closed(NULLABLE_METADATA_FIELDS), { additionalProperties: false });

export const setFlagMetadata = operation({
  summary: "Change a flag's kind, owner, expiry, tags or binding, or adopt a provider's existing flag.",
  subject: "flag",
  changes: "metadata",
  expected: Fields,
  requested: Fields,

  malformed({ expected, requested }) {
    const keys = METADATA_KEYS.filter((key) => requested[key] !== undefined);
    if (keys.length === 0) {
      return [
        { code: "missing-field", message: "requested is empty.", fix: "Name a field to set.", at: ["requested"] },
      ];
    }
    return keys
      .filter((key) => expected[key] === undefined)
      .map((key) => ({
        code: "missing-field",
        message: `expected.${key} is missing.`,
        fix: "Give the value that it has now, or null if it has none.",
        at: ["expected"],
      }));
  },

  get({ metadata }, { expected, requested }) {
    const keys = METADATA_KEYS.filter((key) => key in requested || key in expected);
    // False, empty and null all say that a field is not set, so the proposer's spelling of it stands.
    const unset = (key: (typeof keys)[number]) => (key in metadataFrom(expected) ? null : (expected[key] ?? null));
    return Object.fromEntries(keys.map((key) => [key, metadata?.[key] ?? unset(key)]));
  },

  set: (snapshot, { requested }) => ({ ...snapshot, metadata: metadataFrom({ ...snapshot.metadata, ...requested }) }),
});
