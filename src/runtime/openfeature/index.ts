export {
  freezeFromClient,
  startTurnFromClient,
  type ClientFlag,
  type ClientOptions,
  type FlagClient,
} from "./client.ts";
export { FlagwrightProvider, type ProviderOptions } from "./provider.ts";
