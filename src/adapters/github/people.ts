import { messageOf } from "../../domain/cannot-tell.ts";
import type { Forge } from "../../pipeline/ports/forge.ts";
import { ensure } from "../../runtime/record.ts";
import type { Client } from "./client.ts";
import { type Connection, PAGE_SIZE, personOf, splitName } from "./connection.ts";
import { statusOf } from "./failure.ts";

/** Not an email address, which GitHub offers no way to resolve, and not an app's `name[bot]`. */
const LOGIN = /^[\w.-]+$/;

const TEAM_PERMISSION =
  "the organization permission `Members: read` (or the scope `read:org`), which a workflow's own token never has. " +
  "Give Flagwright a token that has it, or list the members under `teams` in the policy";

export function createPeople(github: Connection, teamReader: Client): Pick<Forge, "teamMembers" | "canApprove"> {
  const teams = new Map<string, Promise<string[]>>();
  const approvers = new Map<string, Promise<boolean>>();
  return {
    teamMembers: (team) => ensure(teams, team.toLowerCase(), () => membersOf(teamReader, team)),
    canApprove: async (id) =>
      LOGIN.test(id) && ensure(approvers, id.toLowerCase(), () => isPersonWhoWrites(github, id)),
  };
}

function membersOf(reader: Client, team: string): Promise<string[]> {
  const { owner: org, repo: team_slug } = splitName(team);
  return reader.read({ to: `read the team ${team}`, needs: TEAM_PERMISSION }, async (octokit) => {
    const members = await octokit.paginate(octokit.rest.teams.listMembersInOrg, {
      org,
      team_slug,
      per_page: PAGE_SIZE,
    });
    return members.map(({ login }) => login);
  });
}

function isPersonWhoWrites(github: Connection, username: string): Promise<boolean> {
  return github.read({ to: `read the access of ${username}`, needs: "`metadata: read`" }, async ({ rest }) => {
    try {
      const { data } = await rest.repos.getCollaboratorPermissionLevel({ ...github.repo, username });
      return !personOf(data.user).bot && ["write", "admin"].includes(data.permission);
    } catch (error) {
      // Any other 404 may only mean that the token cannot see the repository.
      if (statusOf(error) === 404 && messageOf(error).includes("is not a user")) return false;
      throw error;
    }
  });
}
