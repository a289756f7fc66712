import type { Provider, ProviderSettings } from "../../pipeline/ports/provider.ts";
import type { Service } from "../http/exchange.ts";
import { createReader } from "../http/reader.ts";
import { createWriter } from "../http/writer.ts";
import { placeOf } from "../mapping/place.ts";
import { observeFlag, readFlags } from "./flags.ts";
import { probeLaunchDarkly } from "./probe.ts";
import { explainRefusal } from "./refusals.ts";
import { observeSegment } from "./segment.ts";
import { LAUNCHDARKLY } from "./state.ts";

const API_VERSION = "20240415";

/** LaunchDarkly documents a conditional write but not that it is atomic, so the version is checked afterwards too. */
export function createLaunchDarklyProvider(settings: ProviderSettings): Provider {
  const service: Service = {
    name: LAUNCHDARKLY,
    url: settings.url.replace(/\/api\/v2\/*$/, ""),
    credentials: settings.credentials,
    headers: { "ld-api-version": API_VERSION },
  };
  const reader = createReader(service);
  const place = placeOf(settings);
  return {
    guarantee: "conditional_unconfirmed",
    read: ({ type, name }, { prerequisites = [] } = {}) =>
      type === "flag" ? observeFlag(reader, place, { name, prerequisites }) : observeSegment(reader, place, name),
    readFlags: (wanted) => readFlags(reader, place, wanted),
    probe: () => probeLaunchDarkly(service, reader, place),
    ...createWriter(service, (reply) => explainRefusal(service, reply)),
  };
}
