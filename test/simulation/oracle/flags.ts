import { isDeepStrictEqual as same } from "node:util";

// The oracle imports nothing from src/. What it knows of flags is written here again, from the docs.

/** `{ flag | segment, archived, metadata, revision }`. */
export type State = any;

export const servedIn = ({ flag, segment, archived }: State) => ({ flag, segment, archived: archived === true });
export const sameServed = (one: State, other: State) => same(servedIn(one), servedIn(other));

/** The part of a state that an operation shows in `expected`. */
export function partOf(operation: string, { flag, segment, archived, metadata }: State): any {
  return {
    create_flag: {},
    set_boolean_flag: { value: flag?.enabled },
    set_rollout_percentage: { percentage: flag?.percentage },
    retreat_variant: { percentage: flag?.percentage },
    set_flag_value: { variant: flag?.variant },
    replace_targeting_rule: { exclude: flag?.exclude },
    set_flag_metadata: { description: metadata?.description ?? null },
    archive_flag: { archived: archived === true },
    acknowledge_state: { value: flag?.enabled },
    edit_segment: { conditions: segment?.conditions },
  }[operation];
}

export function changed(operation: string, state: State, part: any): State {
  const withFlag = (fields: object) => ({ ...state, flag: { ...state.flag, ...fields } });
  switch (operation) {
    case "create_flag": {
      const { enabled, variant, fallback, percentage, prerequisites = [], allowlist = [], ...metadata } = part;
      return {
        ...state,
        metadata,
        flag: { enabled, variant, fallback, percentage, prerequisites, allowlist, exclude: [], rules: [] },
      };
    }
    case "set_boolean_flag":
      return withFlag({ enabled: part.value });
    case "retreat_variant":
      return withFlag({
        percentage: 0,
        enabled: state.flag.enabled && state.flag.allowlist.length === 0 && state.metadata?.binding !== "kill_switch",
      });
    case "set_flag_metadata": {
      const { description: _, ...metadata } = state.metadata ?? {};
      return { ...state, metadata: { ...metadata, ...(part.description && part) } };
    }
    case "archive_flag":
      return { ...state, archived: true };
    case "acknowledge_state":
      return state;
    case "edit_segment":
      return { ...state, segment: { match: "all", ...part } };
    default:
      return withFlag(part);
  }
}

export function takesAway(before: State, after: State) {
  const [was, is] = [before.flag, after.flag];
  if (!was || !is || Boolean(before.archived) !== Boolean(after.archived)) return false;
  return (
    (was.enabled || !is.enabled) &&
    is.percentage <= was.percentage &&
    is.variant === was.variant &&
    is.exclude.length >= was.exclude.length
  );
}

export function dependsOn(key: string, { flag, archived }: State): string[] {
  const place = key.slice(0, key.lastIndexOf("/"));
  if (!flag || archived) return [];
  return [
    ...flag.prerequisites.map((name: string) => `${place}/${name}`),
    ...flag.allowlist.map(({ segment }: any) => `${place}/_segments/${segment}`),
  ];
}
