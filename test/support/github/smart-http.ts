import { existsSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { NO_COMMIT } from "./bare-repository.ts";
import { recordMove } from "./branches.ts";
import { canWrite, hasScope, type State } from "./state.ts";

const RULESET_HOOK = `#!/bin/sh
case " $REFUSED_REFS " in *" $1 "*)
  echo "error: GH013: Repository rule violations found for $1." >&2
  exit 1
esac
`;

export function gitPathOf(state: State, url: URL) {
  const match = /^\/(.+?)(?:\.git)?(\/info\/refs|\/git-upload-pack|\/git-receive-pack)$/.exec(url.pathname);
  return match?.[1] === state.repository ? match[2] : undefined;
}

export async function serveGit(state: State, request: IncomingMessage, body: Buffer, response: ServerResponse) {
  const url = new URL(request.url ?? "", state.url);
  const path = gitPathOf(state, url);
  const user = state.userWith(request.headers.authorization);
  const pushing = url.href.endsWith("git-receive-pack");
  if (state.faults.gitDown) return response.writeHead(503).end();
  if (!user) return response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
  if (user.permission === "none" || !hasScope(user, "contents", "read")) return response.writeHead(404).end();
  if (pushing && !(canWrite(user) && hasScope(user, "contents", "write"))) {
    const denial = `Permission to ${state.repository}.git denied to ${user.login}.`;
    return response.writeHead(403, { "content-type": "text/plain" }).end(denial);
  }

  const refused = () => [...state.faults.refusedRefs, ...state.settings.refsClosedTo(user)];
  const backend = () =>
    state.git.run(["http-backend"], body, {
      GIT_PROJECT_ROOT: state.git.path,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO: path,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      REMOTE_USER: user.login,
      CONTENT_TYPE: request.headers["content-type"],
      CONTENT_LENGTH: String(body.length),
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"],
      REFUSED_REFS: refused().join(" "),
    });
  if (pushing) await installRuleset(state);
  const output = await (path === "/git-receive-pack" ? receive(state, user.login, backend) : backend());

  const split = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, split).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return response.writeHead(Number.parseInt(Status), headers).end(output.subarray(split + 4));
}

async function receive(state: State, by: string, backend: () => Promise<Buffer>) {
  const { beforeNextPush } = state.faults;
  state.faults.beforeNextPush = undefined;
  await beforeNextPush?.();

  return state.inTurn(async () => {
    const old = await state.git.branches();
    const output = await backend();
    const current = await state.git.branches();
    for (const branch of new Set([...old.keys(), ...current.keys()])) {
      const [before, after] = [old.get(branch) ?? NO_COMMIT, current.get(branch) ?? NO_COMMIT];
      if (before !== after) await recordMove(state, { repository: state.repository, branch, before, after, by });
    }
    return output;
  });
}

async function installRuleset(state: State) {
  await mkdir(join(state.git.path, "hooks"), { recursive: true });
  const hook = join(state.git.path, "hooks", "update");
  if (!existsSync(hook)) writeFileSync(hook, RULESET_HOOK, { mode: 0o755 });
}
