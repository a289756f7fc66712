import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { CannotTell } from "../../domain/cannot-tell.ts";

export interface GitHubAddress {
  apiUrl: string;
  /** `owner/name`. */
  repository: string;
  host: string;
}

const REMOTE =
  /^(?:(https?):\/\/(?:[^@/]*@)?([^/]+)\/|(?:ssh:\/\/)?(?:[^@/]*@)?([^/:]+)(?::\d+\/|[:/]))(?:.*\/)?([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** Any other host is taken for Enterprise Server. */
const OTHER_FORGES = ["gitlab.com", "bitbucket.org", "codeberg.org", "dev.azure.com", "ssh.dev.azure.com"];

/** Whether it is `owner/name`. */
export function isRepositoryName(text: string): boolean {
  return /^[\w-]+\/[\w.-]+$/.test(text);
}

/** Where a remote's REST API is. GITHUB_API_URL and GITHUB_REPOSITORY stand in where the remote does not say. */
export function gitHubAddress(remote: string, env: NodeJS.ProcessEnv): GitHubAddress {
  const [, protocol = "https", webHost, sshHost, named] =
    (/^[./]|^file:/.test(remote) ? null : REMOTE.exec(remote)) ?? [];
  const host = (webHost ?? sshHost ?? "").toLowerCase().replace(/^(ssh|www)\.github\.com$/, "github.com");
  if (OTHER_FORGES.includes(host) && !env["GITHUB_API_URL"])
    throw new CannotTell(
      `The remote is on ${host}. Flagwright works with GitHub, or on one machine with init --local.`,
    );
  const hosted = host === "github.com" || host.endsWith(".ghe.com");
  const apiUrl = env["GITHUB_API_URL"] || (host && (hosted ? `https://api.${host}` : `${protocol}://${host}/api/v3`));
  const repository = named ?? env["GITHUB_REPOSITORY"];
  if (!apiUrl || !repository)
    throw new CannotTell("The remote is not a GitHub address. Set GITHUB_API_URL and GITHUB_REPOSITORY.");
  return { apiUrl, repository, host };
}

/** As `gh` chooses it: a token for github.com goes to another host only if GITHUB_API_URL names that host. */
async function gitHubToken({ host }: GitHubAddress, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const own = host === "github.com" || host.endsWith(".ghe.com") || env["GITHUB_API_URL"];
  const given =
    (own && (env["GH_TOKEN"] || env["GITHUB_TOKEN"])) || (host !== "github.com" && env["GH_ENTERPRISE_TOKEN"]);
  if (given || host === "") return given || undefined;
  const asked = await promisify(execFile)("gh", ["auth", "token", "--hostname", host], { env }).catch(() => undefined);
  return asked?.stdout.trim() || undefined;
}

export async function requireGitHubToken(address: GitHubAddress, env: NodeJS.ProcessEnv): Promise<string> {
  const token = await gitHubToken(address, env);
  if (token !== undefined) return token;
  throw new CannotTell(
    "This needs GitHub's API. Run gh auth login, or set GITHUB_TOKEN (for Enterprise Server, GH_ENTERPRISE_TOKEN).",
  );
}
