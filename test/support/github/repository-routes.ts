import { Rejection } from "../flag-service/routing.ts";
import { activityReply, userReply } from "./replies.ts";
import { found, type Route } from "./route.ts";
import { type State, WORKFLOW } from "./state.ts";

const BASE_ROLES = { maintain: "write", triage: "read" };

function membersOf(state: State, team: string): string[] {
  const { members, children } = found(state.teams.get(team.toLowerCase()));
  return [...new Set([...members, ...children.flatMap((child) => membersOf(state, child))])];
}

export const repositoryRoutes: Route[] = [
  {
    name: "GET /repos/{owner}/{repo}/activity",
    scopes: ["contents"],
    cursors: true,
    answer({ state, params, query }) {
      const branch = query.ref?.replace(/^refs\/heads\//, "");
      const entries = state.activity
        .filter(({ repository }) => repository === `${params.owner}/${params.repo}`)
        .filter((entry) => (!branch || entry.branch === branch) && !(entry.late && state.faults.activityLags));
      if (branch && state.faults.deletedBranchHasNoActivity && entries.at(-1)?.type === "branch_deletion") return [];
      return (query.direction === "asc" ? entries : entries.toReversed()).map((entry) => activityReply(state, entry));
    },
  },
  {
    name: "GET /repos/{owner}/{repo}/collaborators/{username}/permission",
    answer({ state, params: { username } }) {
      const role_name = state.users.get(username.toLowerCase())?.permission;
      if (!role_name) throw new Rejection(404, `${username} is not a user`);
      const permission = BASE_ROLES[role_name] ?? role_name;
      return { permission, role_name, user: { ...userReply(state, username), role_name } };
    },
  },
  {
    name: "GET /orgs/{org}/teams/{team_slug}/members",
    answer({ state, user, params }) {
      if (user.login === WORKFLOW) throw new Rejection(404, "Not Found");
      return membersOf(state, `${params.org}/${params.team_slug}`).map((login) => userReply(state, login));
    },
  },
];
