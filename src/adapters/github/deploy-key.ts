import { generateKeyPairSync, randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { shellWord } from "../../views/escape.ts";
import type { Client } from "./client.ts";
import { splitName } from "./connection.ts";

const TYPE = "ssh-ed25519";

/** A new key pair in OpenSSH's formats, made in memory so that the private half is never on this machine's disk. */
export function generateDeployKey(): { publicKey: string; privateKey: string } {
  const { x = "", d = "" } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const point = Buffer.from(x, "base64url");
  const publicBlob = fields(TYPE, point);
  const check = randomBytes(4);
  const pair = Buffer.concat([Buffer.from(d, "base64url"), point]);
  const unpadded = Buffer.concat([check, check, publicBlob, fields(pair, "")]);
  const padding = Array.from({ length: -unpadded.length & 7 }, (_, index) => index + 1);
  const file = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    fields("none", "none", ""),
    uint32(1),
    fields(publicBlob, Buffer.concat([unpadded, Buffer.from(padding)])),
  ]);
  const body = file.toString("base64").replace(/.{70}(?=.)/g, "$&\n");
  return {
    publicKey: `${TYPE} ${publicBlob.toString("base64")}`,
    privateKey: `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}\n-----END OPENSSH PRIVATE KEY-----\n`,
  };
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function fields(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.map((value) => Buffer.from(value)).flatMap((bytes) => [uint32(bytes.length), bytes]));
}

/** The server's SSH host keys, as its API gives them. Enterprise Server may give none. */
export function hostKeysOf(client: Client): Promise<string[]> {
  return client.read(
    { to: "read GitHub's SSH host keys", needs: "no permission" },
    async ({ rest }) => (await rest.meta.get()).data.ssh_keys ?? [],
  );
}

/** How git pushes with a deploy key. The key goes into `folder`, which the caller removes. */
export async function deployKeyPush(
  client: Client,
  { repository, privateKey, folder }: { repository: string; privateKey: string; folder: string },
): Promise<{ url: string; env: NodeJS.ProcessEnv }> {
  if (!privateKey.includes("PRIVATE KEY-----"))
    throw new CannotTell("The ledger's deploy key is not an SSH private key. Give the whole file, not the .pub one.");
  const [hostKeys, { data }] = await Promise.all([
    hostKeysOf(client),
    client.read({ to: `read ${repository}`, needs: "`metadata: read`" }, ({ rest }) =>
      rest.repos.get(splitName(repository)),
    ),
  ]);
  const [identity, knownHosts] = [join(folder, "deploy-key"), join(folder, "known-hosts")];
  // ssh refuses a key with carriage returns, or with no last newline.
  await writeFile(identity, `${privateKey.replaceAll("\r", "").trim()}\n`, { mode: 0o600 });
  await writeFile(knownHosts, hostKeys.map((key) => `* ${key}\n`).join(""));
  // A host that only pretended to take the push would let a write go ahead with no attempt on record.
  const options = ["BatchMode=yes", "IdentitiesOnly=yes", "StrictHostKeyChecking=yes", "ConnectTimeout=20"];
  if (hostKeys.length > 0) options.push(`UserKnownHostsFile="${knownHosts}"`);
  const command = ["ssh", "-i", identity, ...options.flatMap((option) => ["-o", option])];
  return { url: data.ssh_url, env: { GIT_SSH_COMMAND: command.map(shellWord).join(" "), GIT_SSH_VARIANT: "ssh" } };
}
