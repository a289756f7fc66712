import type { Probe } from "../../pipeline/ports/provider.ts";
import { describeFailure, exchange, succeeded, type Reply, type Service } from "../http/exchange.ts";
import { route } from "../http/path.ts";
import { probing, type Verdict } from "../http/probe.ts";
import type { Reader } from "../http/reader.ts";
import type { Place } from "../mapping/place.ts";
import { assertPlace } from "./catalogue.ts";
import { versionTest } from "./patch.ts";
import { explainRefusal, mayBeFailedTest } from "./refusals.ts";
import { pageOf, StoredFlag } from "./shapes.ts";
import { flagPath, flagsPath } from "./state.ts";

/** Far enough ahead that no edit during the check can reach it. */
const WRONG_VERSION_OFFSET = 1000;

export async function probeLaunchDarkly(service: Service, reader: Reader, place: Place): Promise<Probe[]> {
  return [
    await probing({ name: "read credential", service, roles: ["read"] }, async () => {
      await assertPlace(reader, place);
      return { result: "ok", detail: `It reads ${place.project}/${place.environment}.` };
    }),
    await probing({ name: "write credential", service, roles: ["write"] }, async () => {
      const reply = await exchange(service, "write", { method: "GET", path: "/api/v2/caller-identity" });
      if (succeeded(reply)) return { result: "ok", detail: "LaunchDarkly accepts it." };
      return { result: "failed", detail: describeFailure(service, "write", reply) };
    }),
    await probing({ name: "conditional write", service, roles: ["read", "write"] }, () =>
      dryRun(service, reader, place),
    ),
  ];
}

// Each patch is only a test, so it changes nothing even if `dryRun` were ignored.
async function dryRun(service: Service, reader: Reader, place: Place): Promise<Verdict> {
  const list = flagsPath(place) + route`?summary=0&limit=1&env=${place.environment}`;
  const [flag] = (await reader.get(list, pageOf(StoredFlag))).items;
  const version = flag?.environments[place.environment]?.version;
  if (!flag || version === undefined)
    return { result: "could_not_check", detail: "The project has no flag to try it on." };
  const test = (value: number) =>
    exchange(service, "write", {
      method: "PATCH",
      path: `${flagPath(place, flag.key)}?dryRun=true`,
      body: { patch: [versionTest(place.environment, value)] },
    });
  const unexpected = (reply: Reply): Verdict => ({
    result: reply.status === null || reply.status === 429 || reply.status >= 500 ? "could_not_check" : "failed",
    detail: explainRefusal(service, reply) ?? describeFailure(service, "write", reply),
  });

  const current = await test(version);
  if (mayBeFailedTest(current)) {
    const detail = `A dry run on ${flag.key} with the current version was refused (${current.status}). Unless it was just edited, only switch-offs, new flags and segment edits will be accepted.`;
    return { result: "failed", detail };
  }
  if (!succeeded(current)) return unexpected(current);
  const wrong = await test(version + WRONG_VERSION_OFFSET);
  if (succeeded(wrong)) {
    return {
      result: "failed",
      detail: `A dry run on ${flag.key} passed with a wrong version. A race is only detected afterwards.`,
    };
  }
  if (!mayBeFailedTest(wrong)) return unexpected(wrong);
  return {
    result: "ok",
    detail: `A dry run on ${flag.key} passed with the current version and got ${wrong.status} with another.`,
  };
}
