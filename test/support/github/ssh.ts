/// <reference lib="esnext.disposable" />
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execute } from "../action.ts";
import { assertIsolated, tool } from "../tools.ts";
import type { GitHub } from "./server.ts";

/** The namespace is the test's own, so no port is taken. */
const PORT = 2222;

/** OpenSSH's server in front of the bare repository. It admits the deploy keys that are registered when it starts. */
export async function startSsh({ settings, gitDir }: GitHub, home: string) {
  assertIsolated();
  const folder = join(home, "sshd");
  const file = (name: string) => join(folder, name);
  await mkdir(folder);
  await execute(tool("ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file("host")]);
  const writers = settings.deployKeys.filter(({ read_only }) => !read_only);
  await writeFile(
    file("keys"),
    writers.map(({ key }) => `restrict,command="git receive-pack ${gitDir}" ${key}\n`).join(""),
  );
  const config = {
    ListenAddress: `127.0.0.1:${PORT}`,
    HostKey: file("host"),
    AuthorizedKeysFile: file("keys"),
    PidFile: "none",
    StrictModes: "no",
    PasswordAuthentication: "no",
    KbdInteractiveAuthentication: "no",
  };
  await writeFile(
    file("config"),
    Object.entries(config)
      .map((pair) => `${pair.join(" ")}\n`)
      .join(""),
  );

  // As root, sshd wants system accounts. In namespaces of its own it is the one ordinary user there is.
  await writeFile(file("passwd"), `git:x:1000:1000::${folder}:/bin/sh\n`);
  const asGit = 'mount --bind "$0" /etc/passwd; exec unshare --map-user=1000 --map-group=1000 "$@"';
  const sshd = [tool("sshd"), "-D", "-e", "-f", file("config")];
  const server = spawn("unshare", ["--map-root-user", "--mount", "sh", "-ec", asGit, file("passwd"), ...sshd]);
  let log = "";
  await new Promise((resolve, reject) => {
    server.stderr.on("data", (chunk) => (log += chunk).includes("Server listening") && resolve(undefined));
    server.on("error", reject).on("close", () => reject(new Error(log)));
  });
  settings.hostKeys = [(await readFile(file("host.pub"), "utf8")).trim()];
  settings.sshUrl = `ssh://git@127.0.0.1:${PORT}/flags.git`;
  return {
    logins: () => log.match(/Accepted publickey/g)?.length ?? 0,
    async [Symbol.asyncDispose]() {
      server.kill();
      await once(server, "exit");
    },
  };
}
