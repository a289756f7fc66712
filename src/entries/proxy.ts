import http from "node:http";

/** Honours HTTPS_PROXY and NO_PROXY, on the versions of Node that can. */
export function useProxyFromEnvironment(): void {
  if ("setGlobalProxyFromEnv" in http && typeof http.setGlobalProxyFromEnv === "function")
    Reflect.apply(http.setGlobalProxyFromEnv, http, []);
}
