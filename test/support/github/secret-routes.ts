import { Rejection } from "../flag-service/routing.ts";
import { type Call, found, type Route } from "./route.ts";
import { paidFor } from "./settings-routes.ts";

const REPO = "/repos/{owner}/{repo}";
const ENVIRONMENT = `${REPO}/environments/{environment_name}`;

const environmentOf = (call: Call) => found(paidFor(call).environments[call.params.environment_name]);

/** Each store has a key of its own, so a secret sealed for another does not open. */
async function keysOf({ params }: Call) {
  const { default: sodium } = await import("libsodium-wrappers");
  await sodium.ready;
  const id = params.environment_name ?? "repository";
  return { sodium, id, ...sodium.crypto_box_seed_keypair(Buffer.alloc(32, id)) };
}

function namesIn({ state }: Call, secrets: Record<string, string>) {
  return Object.keys(secrets).map((name) => ({ name, created_at: state.now(), updated_at: state.now() }));
}

function store(path: string, secretsOf: (call: Call) => Record<string, string>): Route[] {
  return [
    { name: `GET ${path}`, admin: true, wrapped: "secrets", answer: (call) => namesIn(call, secretsOf(call)) },
    {
      name: `GET ${path}/public-key`,
      admin: true,
      async answer(call) {
        secretsOf(call);
        const { id, publicKey } = await keysOf(call);
        return { key_id: id, key: Buffer.from(publicKey).toString("base64") };
      },
    },
    {
      name: `PUT ${path}/{secret_name}`,
      admin: true,
      status: 201,
      async answer(call) {
        const { sodium, id, publicKey, privateKey } = await keysOf(call);
        if (call.body.key_id !== id) throw new Rejection(422, "Bad key_id");
        const sealed = Buffer.from(call.body.encrypted_value, "base64");
        secretsOf(call)[call.params.secret_name] = sodium.crypto_box_seal_open(sealed, publicKey, privateKey, "text");
        return {};
      },
    },
    {
      name: `DELETE ${path}/{secret_name}`,
      admin: true,
      status: 204,
      answer: (call) => void Reflect.deleteProperty(secretsOf(call), call.params.secret_name),
    },
  ];
}

function environmentReply(call: Call) {
  const { policy, waitMinutes } = environmentOf(call);
  const { url, now } = call.state;
  const rules = [policy && { type: "branch_policy" }, waitMinutes && { type: "wait_timer", wait_timer: waitMinutes }];
  return {
    id: 1,
    node_id: "E_1",
    name: call.params.environment_name,
    url,
    html_url: url,
    created_at: now(),
    updated_at: now(),
    protection_rules: rules.filter(Boolean).map((rule, id) => Object.assign({ id, node_id: `R_${id}` }, rule)),
    deployment_branch_policy: policy,
  };
}

function branchesOf(call: Call) {
  const { policy, branches } = environmentOf(call);
  return found(policy?.custom_branch_policies ? branches : undefined);
}

export const secretRoutes: Route[] = [
  ...store(`${REPO}/actions/secrets`, ({ state }) => state.settings.secrets),
  ...store(`${ENVIRONMENT}/secrets`, (call) => environmentOf(call).secrets),
  {
    name: `GET ${REPO}/actions/organization-secrets`,
    admin: true,
    wrapped: "secrets",
    answer: (call) => namesIn(call, call.state.settings.organizationSecrets),
  },
  {
    name: `GET ${REPO}/environments`,
    wrapped: "environments",
    answer: (call) =>
      Object.keys(call.state.settings.environments).map((environment_name) =>
        environmentReply({ ...call, params: { environment_name } }),
      ),
  },
  { name: `GET ${ENVIRONMENT}`, answer: environmentReply },
  {
    name: `PUT ${ENVIRONMENT}`,
    admin: true,
    answer(call) {
      const { environments } = paidFor(call);
      const name = call.params.environment_name;
      // GitHub does not say what becomes of the rules that a request leaves out. This is the worse choice.
      const { branches, secrets } = environments[name] ?? { branches: [], secrets: {} };
      environments[name] = { branches, secrets, policy: call.body.deployment_branch_policy ?? null };
      return environmentReply(call);
    },
  },
  { name: `GET ${ENVIRONMENT}/deployment-branch-policies`, wrapped: "branch_policies", answer: branchesOf },
  {
    name: `POST ${ENVIRONMENT}/deployment-branch-policies`,
    admin: true,
    status: 200,
    answer(call) {
      branchesOf(call).push(call.body);
      return call.body;
    },
  },
];
