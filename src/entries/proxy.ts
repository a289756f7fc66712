import http from "node:http";

/** Honours HTTPS_PROXY and NO_PROXY. An early Node 24, as an old Actions runner has, cannot. */
export function useProxyFromEnvironment(): void {
  http.setGlobalProxyFromEnv?.();
}
