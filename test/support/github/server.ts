/// <reference lib="esnext.disposable" />
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { authoring } from "./authoring.ts";
import { BareRepository, type Files } from "./bare-repository.ts";
import { merging } from "./merging.ts";
import { serveRawContents, wantsRawContents } from "./raw-contents.ts";
import { pullReply, repositoryReply } from "./replies.ts";
import { serveRest } from "./rest.ts";
import { reviewing } from "./reviewing.ts";
import { gitPathOf, serveGit } from "./smart-http.ts";
import { type Permission, type Scopes, State, WORKFLOW } from "./state.ts";

export interface GitHubOptions {
  /** `main` if absent. */
  defaultBranch?: string;
  /** The first commit, pushed by `admin`. The repository is empty if absent. */
  files?: Files;
  /** Whoever else acts, joins a team or is given a token gets write access. Logins ending in `[bot]` are bots. */
  users?: Record<string, Permission>;
  /** Members by `org/slug`. */
  teams?: Record<string, string[]>;
  clock?: () => number;
}

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

/**
 * GitHub on a loopback port, over a real bare repository. What people can do is in `authoring.ts`, `reviewing.ts` and
 * `merging.ts`. It runs in the test's own process, so start child processes that talk to it asynchronously.
 */
export async function startGitHub(options: GitHubOptions = {}) {
  const repository = "acme/flags";
  const { defaultBranch = "main", clock = Date.now } = options;
  // The folder that holds `github-rest.json`. Without it, no exchange is checked.
  const specs = process.env.FLAGWRIGHT_SPECS;
  const check = specs ? (await import("./spec-check.ts")).specCheck(specs) : undefined;
  const state = new State(await BareRepository.create(defaultBranch), { repository, defaultBranch, clock });
  const violations: string[] = [];
  const routesUsed = new Set<string>();

  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    try {
      if (gitPathOf(state, new URL(request.url ?? "", state.url))) await serveGit(state, request, body, response);
      else if (wantsRawContents(request)) await serveRawContents(state, request, response);
      else {
        const exchange = await serveRest(state, request, body, response);
        routesUsed.add(exchange.name);
        violations.push(...(check?.(exchange) ?? []));
      }
    } catch (error) {
      violations.push(`${request.method} ${request.url} broke the server: ${String(error)}`);
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const token = (login = WORKFLOW) => state.user(login).token;
  const github = {
    /** The server's address, which is also that of its REST API. So is `${url}/api/v3`. */
    url: state.url,
    repository,
    defaultBranch,
    /** The repository over smart HTTP. It wants a token, as a Basic password or a Bearer. */
    gitUrl: `${state.url}/${repository}.git`,
    /** The bare repository's folder. What is done there directly is in no log. */
    gitDir: state.git.path,
    /** Switches: see `faults.ts`. */
    faults: state.faults,
    /** Rulesets, environments, secrets and the like, to read or to edit as an admin would: see `settings.ts`. */
    settings: state.settings,
    /** Every REST request so far, as `{ method, path, status, login, body }`. Empty it with `splice(0)`. */
    requests: state.requests,
    /** Every move of a branch, oldest first, as `{ repository, branch, before, after, type, by, at }`. */
    activity: state.activity,
    /** The names of the routes that have been called. */
    routesUsed,

    ...authoring(state),
    ...reviewing(state),
    ...merging(state),

    /** A user's token, by default the workflow's. */
    token,
    /** `gitUrl` with a user's token in it. */
    remote: (login = WORKFLOW) => `${state.url.replace("//", `//x-access-token:${token(login)}@`)}/${repository}.git`,
    /** Sets a user's role in the repository. */
    setPermission(login: string, permission: Permission) {
      state.user(login).permission = permission;
    },
    /** Limits a token, by default the workflow's, as a workflow's `permissions:` does. */
    limitToken(scopes: Scopes, login = WORKFLOW) {
      state.user(login).scopes = scopes;
    },
    /** Creates or replaces `org/slug`. The workflow's token cannot read teams; any other can. */
    setTeam(team: string, members: string[], { children = [] as string[] } = {}) {
      state.teams.set(team.toLowerCase(), { members: members.map((login) => state.user(login).login), children });
    },

    /** The server's time, in milliseconds. It runs ahead of the clock when acts come faster than one a second. */
    now: state.nowMs,
    /** A branch's commit, by default the default branch's. Undefined if there is no such branch. */
    tip: (branch = defaultBranch) => state.git.tip(branch),
    /** Runs git in the bare repository and gives its output. */
    git: (...args: string[]) => state.git.git(args),
    /** A pull request as the REST API and event payloads give it. */
    pullRequest: (number: number) => pullReply(state, state.pull(number)),
    /** The repository as event payloads give it. */
    repositoryPayload: () => repositoryReply(state),
    /** The comments on one pull request, or on all, oldest first, as `{ id, number, author, body }`. */
    comments: (number?: number) =>
      state.comments.filter((each) => number === undefined || each.number === number).map((each) => ({ ...each })),
    /** The issues, oldest first, as `{ number, author, title, body, state }`. */
    issues: () => structuredClone(state.issues),

    /** Stops the server and deletes the repository. Throws if a request or a reply broke GitHub's description. */
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
      await state.inTurn(() => rm(state.git.path, { recursive: true, force: true, maxRetries: 3 }));
      if (violations.length > 0) throw new Error(`The GitHub test server saw:\n${[...new Set(violations)].join("\n")}`);
    },
  };

  state.user("admin", "admin");
  for (const [login, permission] of Object.entries(options.users ?? {})) github.setPermission(login, permission);
  for (const [team, members] of Object.entries(options.teams ?? {})) github.setTeam(team, members);
  if (options.files) await github.push({ by: "admin", files: options.files, message: "Start" });
  return github;
}
