import type { Client } from "./client.ts";
import { splitName } from "./connection.ts";

/** A change of a setting. It is plain data, so that it can also be printed as a `gh api` command. */
export interface Call {
  method: "POST" | "PUT" | "DELETE";
  /** Below `repos/owner/name/`. */
  path: string;
  body?: Record<string, unknown>;
}

export interface Administration {
  send(call: Call): Promise<void>;
  /** Into an environment or, without one, the repository. */
  putSecret(secret: { name: string; value: string; environment: string | undefined }): Promise<void>;
}

export function createAdministration(client: Client, repository: string): Administration {
  const repo = splitName(repository);
  const needs = "an admin's rights, with write access to `administration`, `environments` and `secrets`";

  async function send({ method, path, body }: Call): Promise<void> {
    await client.write({ to: `${method} ${path}`, needs }, (octokit) =>
      octokit.request(`${method} /repos/{owner}/{repo}/${path}`, { ...repo, ...body }),
    );
  }

  return {
    send,
    async putSecret({ name, value, environment }) {
      const { data } = await client.read({ to: "read the key that seals secrets", needs }, ({ rest }) =>
        environment === undefined
          ? rest.actions.getRepoPublicKey(repo)
          : rest.actions.getEnvironmentPublicKey({ ...repo, environment_name: environment }),
      );
      const { default: sodium } = await import("libsodium-wrappers");
      await sodium.ready;
      const sealed = sodium.crypto_box_seal(value, Buffer.from(data.key, "base64"));
      await send({
        method: "PUT",
        path: `${environment === undefined ? "actions" : `environments/${environment}`}/secrets/${name}`,
        body: { encrypted_value: Buffer.from(sealed).toString("base64"), key_id: data.key_id },
      });
    },
  };
}
