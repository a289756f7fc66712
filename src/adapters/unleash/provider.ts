import type { Provider, ProviderSettings } from "../../pipeline/ports/provider.ts";
import type { Reply, Service } from "../http/exchange.ts";
import { createReader } from "../http/reader.ts";
import { createWriter } from "../http/writer.ts";
import { placeOf } from "../mapping/place.ts";
import { assertPlace } from "./flag-source.ts";
import { observeFlag, readFlags } from "./flags.ts";
import { probeUnleash } from "./probe.ts";
import { observeSegment } from "./segment.ts";
import { UNLEASH } from "./state.ts";

/** Unleash has no conditional write: a change is checked first, and a race is found afterwards in its event log. */
export function createUnleashProvider(settings: ProviderSettings): Provider {
  // SDKs are configured with the address that ends in /api, so that is the one people have at hand.
  const service: Service = {
    name: UNLEASH,
    url: settings.url.replace(/\/api\/*$/, ""),
    credentials: settings.credentials,
  };
  const reader = createReader(service);
  const place = placeOf(settings);
  return {
    guarantee: "detect_afterwards",
    async read({ type, name }, { prerequisites = [] } = {}) {
      if (type === "flag") return observeFlag(reader, place, { name, prerequisites });
      await assertPlace(reader, place);
      return observeSegment(reader, place, name);
    },
    readFlags: (wanted) => readFlags(reader, place, wanted),
    probe: () => probeUnleash(service, reader, place),
    ...createWriter(service, explainRefusal),
  };
}

function explainRefusal({ status, body }: Reply): string | undefined {
  if (status === 403 && body.includes("SKIP_CHANGE_REQUEST")) {
    return 'Unleash requires its own approval (a change request) here. Give the write token the "Skip change requests" permission, so that the pull request is the approval.';
  }
  if (status === 500 && body.includes("TEST_OPERATION_FAILED")) {
    return "The strategy was edited in Unleash just before the write, so Unleash refused it.";
  }
  return undefined;
}
