export { outcomeParser } from "../parse/outcome.ts";
export type { LedgerKeys } from "../published.ts";
export type { Loader, LoaderOptions, LoaderStatus } from "./contract.ts";
export { githubSource, urlSource, type GitHubSourceOptions } from "./http-source.ts";
export { loadFlags } from "./loader.ts";
export type { Source, SourceRequest } from "./source.ts";
export { verifyConfig, type Trust, type Verified } from "./verify.ts";
