import { Rejection } from "../flag-service/routing.ts";
import { repositoryReply, userReply } from "./replies.ts";
import { type Call, found, type Route } from "./route.ts";

const REPO = "/repos/{owner}/{repo}";

export function paidFor({ state: { settings } }: Call) {
  if (settings.private && settings.freePlan)
    throw new Rejection(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.");
  return settings;
}

function added(list: any[], { state, body }: Call, more = {}) {
  list.push({ id: state.nextId(), ...more, ...body });
  return list.at(-1);
}

const byId = (list: any[], id: string) => found(list.find((each) => each.id === Number(id)));
const stamps = ({ state }: Call) => ({ created_at: state.now(), updated_at: state.now() });
const source = ({ state }: Call) => ({ source_type: "Repository", source: state.repository });
const summary = ({ rules: _rules, conditions: _conditions, bypass_actors: _bypass, ...rest }) => rest;
const keyReply = (call: Call, key: object) => ({
  ...key,
  url: call.state.url,
  verified: true,
  created_at: call.state.now(),
});

export const settingsRoutes: Route[] = [
  {
    name: "GET /meta",
    answer: ({ state }) => ({ verifiable_password_authentication: false, ssh_keys: state.settings.hostKeys }),
  },
  {
    name: "GET /user",
    answer(call) {
      if (call.user.bot) throw new Rejection(403, "Resource not accessible by integration");
      const blanks = { bio: null, blog: null, company: null, email: null, hireable: null, location: null, name: null };
      const counts = { followers: 0, following: 0, public_gists: 0, public_repos: 0 };
      return { ...userReply(call.state, call.user.login), ...blanks, ...counts, ...stamps(call) };
    },
  },
  {
    name: `GET ${REPO}`,
    answer(call) {
      const { state, user } = call;
      const reply = repositoryReply(state);
      return {
        ...reply,
        ...stamps(call),
        owner: { ...reply.owner, type: "Organization" },
        ssh_url: state.settings.sshUrl ?? reply.ssh_url,
        permissions: { admin: user.permission === "admin", push: user.permission !== "read", pull: true },
        pushed_at: state.now(),
        has_discussions: false,
        network_count: 0,
        subscribers_count: 0,
      };
    },
  },
  {
    name: `GET ${REPO}/rules/branches/{branch}`,
    answer: (call) =>
      paidFor(call)
        .rulesetsOn(call.params.branch)
        .flatMap(({ id, rules }) => rules.map((rule) => ({ ...rule, ruleset_id: id }))),
  },
  {
    name: `GET ${REPO}/rulesets`,
    answer: (call) => paidFor(call).rulesets.map((each) => summary({ ...source(call), ...each })),
  },
  {
    name: `GET ${REPO}/rulesets/{ruleset_id}`,
    answer(call) {
      const { bypass_actors, ...ruleset } = byId(paidFor(call).rulesets, call.params.ruleset_id);
      return { ...source(call), ...ruleset, ...(call.user.permission === "admin" && { bypass_actors }) };
    },
  },
  { name: `POST ${REPO}/rulesets`, admin: true, answer: (call) => added(paidFor(call).rulesets, call, source(call)) },
  {
    name: `GET ${REPO}/keys`,
    admin: true,
    answer: (call) => call.state.settings.deployKeys.map((key) => keyReply(call, key)),
  },
  {
    name: `POST ${REPO}/keys`,
    admin: true,
    answer(call) {
      const { deployKeys, deployKeysAllowed } = call.state.settings;
      if (!deployKeysAllowed) throw new Rejection(422, "Deploy keys are disabled for this repository");
      return keyReply(call, added(deployKeys, call));
    },
  },
  {
    name: `DELETE ${REPO}/keys/{key_id}`,
    admin: true,
    status: 204,
    answer({ state: { settings }, params }) {
      settings.deployKeys.splice(settings.deployKeys.indexOf(byId(settings.deployKeys, params.key_id)), 1);
    },
  },
  {
    name: `GET ${REPO}/actions/policies`,
    admin: true,
    wrapped: "policies",
    answer: (call) =>
      call.state.settings.eventPolicies.map((each) => summary({ ...source(call), target: "actions", ...each })),
  },
  {
    name: `GET ${REPO}/actions/policies/{policy_id}`,
    admin: true,
    answer: (call) => ({
      ...source(call),
      target: "actions",
      ...byId(call.state.settings.eventPolicies, call.params.policy_id),
    }),
  },
  {
    name: `POST ${REPO}/actions/policies`,
    admin: true,
    answer: (call) => added(call.state.settings.eventPolicies, call, { ...source(call), target: "actions" }),
  },
  { name: `GET ${REPO}/actions/permissions`, admin: true, answer: ({ state }) => state.settings.actions },
  {
    name: `GET ${REPO}/actions/permissions/selected-actions`,
    admin: true,
    answer: ({ state }) => state.settings.selectedActions,
  },
  {
    name: `GET ${REPO}/actions/permissions/workflow`,
    admin: true,
    answer: ({ state }) => state.settings.workflowToken,
  },
  {
    name: `PUT ${REPO}/actions/permissions/workflow`,
    admin: true,
    status: 204,
    answer: ({ state, body }) => void Object.assign(state.settings.workflowToken, body),
  },
  {
    name: `GET ${REPO}/actions/workflows/{workflow_id}`,
    async answer(call) {
      const { git, defaultBranch, url, settings } = call.state;
      const path = `.github/workflows/${call.params.workflow_id}`;
      found((await git.lines(["ls-tree", defaultBranch, path]))[0]);
      const links = { url, html_url: url, badge_url: url };
      return { id: 1, node_id: "W_1", name: path, path, state: settings.workflowState, ...links, ...stamps(call) };
    },
  },
  {
    name: `GET ${REPO}/codeowners/errors`,
    answer: ({ state }) => ({
      errors: state.settings.codeownersErrors.map((each) => ({ column: 1, message: each.kind, ...each })),
    }),
  },
];
