import { dirname, join } from "node:path";
import { generateDeployKey } from "../../adapters/github/deploy-key.ts";
import { listed, quoted } from "../../domain/finding.ts";
import { shellWord } from "../../views/escape.ts";
import { DEPLOY_KEY, WRITE_ENVIRONMENT } from "../templates/workflow.ts";
import { failed, ok, type Step, type Verdict } from "./check.ts";
import { environmentCheckName, secretsOf } from "./secrets.ts";
import { callStep, repoOption, secretStep, type Site } from "./site.ts";

export const LEDGER_CREDENTIAL = "ledger credential";
const TITLE = "flagwright-ledger";
const BY_APP = "Give the apply and drift steps a GitHub App's token as ledger-token: see docs/setup.md.";

export function usesLedgerToken({ workflow }: Site): boolean {
  return /^\s*ledger-token:/m.test(workflow);
}

/** A ruleset cannot name a workflow's token, and every workflow has one. So the apply job gets a deploy key. */
export async function ledgerCredential(site: Site): Promise<Verdict> {
  if (usesLedgerToken(site)) return ok("The workflow pushes the ledger with a token of its own.");
  if (!site.workflow.includes(DEPLOY_KEY))
    return failed(
      "The workflow gives the apply job no credential for the ledger.",
      `Pass the secret ${DEPLOY_KEY} to the apply and drift steps, as ledger-deploy-key.`,
    );
  const [keys, secrets] = await Promise.all([site.settings.writeDeployKeys(), secretsOf(site, WRITE_ENVIRONMENT)]);
  const ours = keys.filter(({ title }) => title === TITLE);
  if (ours.length > 0 && secrets.includes(DEPLOY_KEY)) {
    const others = keys.filter((key) => key !== ours.at(-1)).map(({ title }) => quoted(title));
    if (others.length === 0) return ok(`The only deploy key that can write is in ${WRITE_ENVIRONMENT}.`);
    return {
      result: "warning",
      detail: `A ruleset admits all deploy keys or none, so ${listed(others, "and")} can also push to the ledger branch, though not sign.`,
      fix: "Make the others read-only, or delete them.",
    };
  }
  const detail = `No deploy key named ${TITLE} is both on the repository and in ${WRITE_ENVIRONMENT}.`;
  const stale = secrets.includes(DEPLOY_KEY);
  // GitHub shows no secret, and it may be the private half of one of those keys.
  if (stale && keys.length > 0)
    return failed(
      detail,
      `If ${DEPLOY_KEY} is not the key that you want there, delete it and run flagwright init. If it is, add its public half again under that name.`,
    );
  // The old half goes first, so that a run which stops half-way never leaves a pair that looks whole.
  const old = stale ? [`environments/${WRITE_ENVIRONMENT}/secrets/${DEPLOY_KEY}`] : ours.map(({ id }) => `keys/${id}`);
  if ((await site.settings.hostKeys()).length === 0)
    return failed(`${detail} This server is not known to publish its SSH host keys.`, BY_APP);
  return {
    ...failed(detail, {
      summary: `Make a deploy key that pushes the ledger, and store it in ${WRITE_ENVIRONMENT}`,
      steps: [...old.map((path) => callStep(site, { method: "DELETE", path })), newDeployKey(site)],
      after: [environmentCheckName(WRITE_ENVIRONMENT)],
    }),
    fix: `If your organization allows no deploy keys: ${BY_APP}`,
  };
}

function newDeployKey(site: Site): Step {
  const file = join(dirname(site.ledgerKey.file), "deploy-key");
  const secret = { name: DEPLOY_KEY, environment: WRITE_ENVIRONMENT };
  return {
    commands: [
      `ssh-keygen -q -t ed25519 -N '' -f ${shellWord(file)}`,
      `gh repo deploy-key add ${shellWord(`${file}.pub`)} ${repoOption(site.address)} --allow-write --title ${TITLE}`,
      ...secretStep(site, { ...secret, file }).commands,
      `rm ${shellWord(file)} ${shellWord(`${file}.pub`)}`,
    ],
    async run(admin) {
      const { publicKey, privateKey } = generateDeployKey();
      // The key first: a secret that GitHub does not know as a key would stop every apply.
      await admin.send({ method: "POST", path: "keys", body: { title: TITLE, key: publicKey, read_only: false } });
      await admin.putSecret({ ...secret, value: privateKey });
    },
  };
}
