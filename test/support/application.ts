import { githubSource, loadFlags } from "../../src/runtime/loader/index.ts";
import type { World } from "./world.ts";

type Repository = Pick<World, "github" | "origin" | "forge" | "ledgerFile">;

/** An application's loader for storefront/production, with the keys from the default branch. It reads when refreshed. */
export async function loaderOn({ github, origin, forge, ledgerFile }: Repository, options = {}) {
  const source =
    forge === "github"
      ? githubSource({ repository: github.repository, token: github.token("sam"), apiUrl: github.url })
      : async () => ({ text: await ledgerFile("published/storefront/production/flags.json") });
  const keys = await origin("show", "main:policies/ledger-keys.json");
  return loadFlags({ source, keys, project: "storefront", environment: "production", refreshMs: 0, ...options });
}
