import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
}

const TIMEOUT_MS = 5 * 60_000;

/** Runs git in one folder, never through a shell. */
export class Git {
  readonly cwd: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(cwd: string, env: NodeJS.ProcessEnv) {
    this.cwd = cwd;
    // A replace ref would let one object stand in for a signed one.
    this.#env = { ...env, GIT_TERMINAL_PROMPT: "0", GIT_NO_REPLACE_OBJECTS: "1", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };
  }

  spawn(args: readonly string[], env?: NodeJS.ProcessEnv): ChildProcessWithoutNullStreams {
    const child = spawn("git", args, { cwd: this.cwd, env: { ...this.#env, ...env } });
    // When git stops early, its exit status says why.
    child.stdin.on("error", () => {});
    return child;
  }

  attempt(args: readonly string[], { input, env }: RunOptions = {}): Promise<GitResult> {
    return new Promise((resolve, reject) => {
      const child = this.spawn(args, env);
      const timer = setTimeout(() => child.kill(), TIMEOUT_MS).unref();
      const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
      child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
      child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
      child.on("error", (error) => reject(new CannotTell(`git could not be started in ${this.cwd}: ${error.message}`)));
      child.on("close", (code) => {
        clearTimeout(timer);
        resolve({ ok: code === 0, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() });
      });
      child.stdin.end(input);
    });
  }

  async run(args: readonly string[], options?: RunOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (!result.ok) throw gitFailure(args[0] ?? "", result);
    return result.stdout;
  }
}

export function gitFailure(command: string, { stderr }: Pick<GitResult, "stderr">): CannotTell {
  return new CannotTell(`git ${command} failed: ${redact(stderr.trim()).replace(/\s+/g, " ").slice(0, 1000)}`);
}
