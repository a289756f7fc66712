import type { Octokit } from "@octokit/rest";
import { messageOf } from "../../domain/cannot-tell.ts";
import type { Client } from "./client.ts";
import { PAGE_SIZE, splitName } from "./connection.ts";
import { hostKeysOf } from "./deploy-key.ts";
import { eventRulesOf, type EventRule } from "./event-policies.ts";
import { statusOf } from "./failure.ts";
import { rulesOf, type BranchRule } from "./rules.ts";

export interface Environment {
  /** The branches, and as `tag:NAME` the tags, whose jobs it admits. Undefined if it is not limited by name. */
  admits: string[] | undefined;
  /** Whether jobs wait for a timer or a reviewer. */
  gated: boolean;
}

/** A repository's settings, as far as Flagwright's safety rests on them. Each method throws `CannotTell`. */
export interface Settings {
  rules(branch: string): Promise<BranchRule[]>;
  rulesetNames(): Promise<string[]>;
  environmentNames(): Promise<string[]>;
  environment(name: string): Promise<Environment | undefined>;
  /** The names of an environment's secrets or, without one, of those that every workflow can read. */
  secrets(environment?: string): Promise<string[]>;
  writeDeployKeys(): Promise<{ id: number; title: string }[]>;
  hostKeys(): Promise<string[]>;
  eventRules(): Promise<EventRule[]>;
  actions(): Promise<{ enabled: boolean; localOnly: boolean; mayOpenPullRequests: boolean }>;
  workflowState(file: string): Promise<string | undefined>;
  codeownersErrors(): Promise<{ path: string; line: number; kind: string }[]>;
}

export interface About {
  admin: boolean;
  private: boolean;
  organization: boolean;
  defaultBranch: string | undefined;
  /** A private repository on the free plan, which has no rulesets or environments. */
  free: boolean;
}

export function aboutRepository(client: Client, repository: string): Promise<About> {
  const repo = splitName(repository);
  return client.read({ to: `read ${repository}`, needs: "`metadata: read`" }, async ({ rest }) => {
    const { data } = await rest.repos.get(repo);
    const refusal = await rest.repos.getRepoRulesets({ ...repo, per_page: 1 }).then(() => "", messageOf);
    return {
      admin: data.permissions?.admin === true,
      private: data.private,
      defaultBranch: data.default_branch,
      organization: data.owner.type === "Organization",
      free: /upgrade to github/i.test(refusal),
    };
  });
}

/** The person whose token it is. An app's token has none. */
export function viewerOf(client: Client): Promise<string | undefined> {
  return client
    .read({ to: "read the token's user", needs: "no permission" }, ({ rest }) => rest.users.getAuthenticated())
    .then(
      ({ data }) => (data.type === "User" ? data.login : undefined),
      () => undefined,
    );
}

export function createSettings(client: Client, repository: string, { organization }: About): Settings {
  const repo = splitName(repository);
  const paged = { ...repo, per_page: PAGE_SIZE };
  const read = <Value>(what: string, permission: string, call: (octokit: Octokit) => Promise<Value>) =>
    client.read({ to: `read ${what}`, needs: `an admin's rights, with \`${permission}: read\`` }, call);

  return {
    rules: (branch) => read(`the rules of ${branch}`, "administration", (octokit) => rulesOf(octokit, repo, branch)),
    eventRules: () => read("the Actions policies", "administration", (octokit) => eventRulesOf(octokit, repo)),
    hostKeys: () => hostKeysOf(client),

    rulesetNames: () =>
      read("the rulesets", "administration", async ({ paginate, rest }) =>
        (await paginate(rest.repos.getRepoRulesets, paged)).map(({ name }) => name),
      ),

    environmentNames: () =>
      read("the environments", "actions", async ({ paginate }) => {
        const found = await paginate<{ name: string }>("GET /repos/{owner}/{repo}/environments", paged);
        return found.map(({ name }) => name);
      }),

    environment: (environment_name) =>
      read(`the environment ${environment_name}`, "actions", async ({ paginate, rest }) => {
        const found = await unlessAbsent(rest.repos.getEnvironment({ ...repo, environment_name }));
        if (found === undefined) return undefined;
        const gated = (found.data.protection_rules ?? []).some(({ type }) => type !== "branch_policy");
        if (!found.data.deployment_branch_policy?.custom_branch_policies) return { admits: undefined, gated };
        const listed = await paginate(rest.repos.listDeploymentBranchPolicies, { ...paged, environment_name });
        return { admits: listed.map(({ name = "", type }) => (type === "tag" ? `tag:${name}` : name)), gated };
      }),

    secrets: (environment_name) =>
      read("the names of the secrets", environment_name ? "environments" : "secrets", async ({ paginate, rest }) => {
        const found = environment_name
          ? await paginate(rest.actions.listEnvironmentSecrets, { ...paged, environment_name })
          : [
              ...(await paginate(rest.actions.listRepoSecrets, paged)),
              ...(organization ? await paginate(rest.actions.listRepoOrganizationSecrets, paged) : []),
            ];
        return found.map(({ name }) => name);
      }),

    writeDeployKeys: () =>
      read("the deploy keys", "administration", async ({ paginate, rest }) =>
        (await paginate(rest.repos.listDeployKeys, paged)).filter(({ read_only }) => !read_only),
      ),

    actions: () =>
      read("the Actions settings", "administration", async ({ rest }) => {
        const { data } = await rest.actions.getGithubActionsPermissionsRepository(repo);
        const token = await rest.actions.getGithubActionsDefaultWorkflowPermissionsRepository(repo);
        const selected =
          data.allowed_actions === "selected" ? await rest.actions.getAllowedActionsRepository(repo) : undefined;
        const { github_owned_allowed = true, patterns_allowed = [] } = selected?.data ?? {};
        const checksOut =
          github_owned_allowed || patterns_allowed.some((pattern) => /^actions\/(\*|checkout)/.test(pattern));
        return {
          enabled: data.enabled,
          localOnly: data.allowed_actions === "local_only" || !checksOut,
          mayOpenPullRequests: token.data.can_approve_pull_request_reviews,
        };
      }),

    workflowState: (workflow_id) =>
      read("the workflow's state", "actions", async ({ rest }) => {
        return (await unlessAbsent(rest.actions.getWorkflow({ ...repo, workflow_id })))?.data.state;
      }),

    codeownersErrors: () =>
      read("the errors in CODEOWNERS", "contents", async ({ rest }) => {
        return (await rest.repos.codeownersErrors(repo)).data.errors;
      }),
  };
}

/** The token has read the repository itself, so here a 404 does mean that the thing is not there. */
function unlessAbsent<Reply>(reply: Promise<Reply>): Promise<Reply | undefined> {
  return reply.catch((error: unknown) => (statusOf(error) === 404 ? undefined : Promise.reject(error)));
}
