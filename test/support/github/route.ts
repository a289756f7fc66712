import { Rejection } from "../flag-service/routing.ts";
import type { Scopes, State, User } from "./state.ts";

export interface Call {
  state: State;
  user: User;
  params: Record<string, string>;
  query: Record<string, string>;
  body: any;
}

export interface Route {
  /** The method and path as GitHub's OpenAPI description spells them. */
  name: string;
  /** The token needs one of these. */
  scopes?: (keyof Scopes)[];
  /** Pages go by `after` cursors, not by number. */
  cursors?: boolean;
  /** Only an admin of the repository may call it. */
  admin?: boolean;
  /** Of a success, where it is not 201 for POST and 200 otherwise. */
  status?: number;
  /** A page is an object with `total_count` and this key. */
  wrapped?: string;
  /** An array is cut into pages. */
  answer(call: Call): unknown;
}

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Rejection(404, "Not Found");
  return value;
}

export function inState({ query }: Call, item: { state: string }) {
  return query.state === "all" || item.state === (query.state ?? "open");
}

/** `items` are in order of creation. */
export function sorted<T extends { updatedAt: string }>(items: T[], { sort, direction }: Call["query"]) {
  const ascending = sort === "updated" ? items.toSorted((a, b) => a.updatedAt.localeCompare(b.updatedAt)) : items;
  return direction === "asc" ? ascending : ascending.toReversed();
}
