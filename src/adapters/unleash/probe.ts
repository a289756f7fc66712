import type { Probe } from "../../pipeline/ports/provider.ts";
import { describeFailure, exchange, jsonOf, succeeded, type Service } from "../http/exchange.ts";
import { probing, type Verdict } from "../http/probe.ts";
import type { Reader } from "../http/reader.ts";
import { fits } from "../http/shape.ts";
import type { Place } from "../mapping/place.ts";
import { readFlagMarks, readSegmentMark } from "./events.ts";
import { assertPlace } from "./flag-source.ts";
import { readSegments } from "./segment.ts";
import { Caller, FeatureList } from "./shapes.ts";
import { featuresPath } from "./state.ts";

export async function probeUnleash(service: Service, reader: Reader, place: Place): Promise<Probe[]> {
  return [
    await probing({ name: "read credential", service, roles: ["read"] }, async () => {
      await assertPlace(reader, place);
      return { result: "ok", detail: `It reads ${place.project}/${place.environment}.` };
    }),
    await probing({ name: "event log", service, roles: ["read"] }, () => checkHistory(reader, place)),
    await probing({ name: "write credential", service, roles: ["write"] }, () => checkWriter(service)),
  ];
}

async function checkHistory(reader: Reader, place: Place): Promise<Verdict> {
  const [flag] = (await reader.get(featuresPath(place), FeatureList)).features.slice(-1);
  if (!flag) return { result: "could_not_check", detail: "The project has no flag yet." };
  if ((await readFlagMarks(reader, place, flag.name)).everywhere.total === 0) {
    const detail = `The read token sees no event for ${flag.name}, so races would go unseen. Let it read the event log.`;
    return { result: "failed", detail };
  }
  const shared = (await readSegments(reader, place)).find(({ project }) => !project);
  const hidden = shared && (await readSegmentMark(reader, shared)).total === 0;
  const caveat = hidden
    ? ` Segments outside any project, such as ${shared.name}, show it none and cannot be edited.`
    : "";
  return { result: "ok", detail: `The read token sees the events that reveal a race.${caveat}` };
}

async function checkWriter(service: Service): Promise<Verdict> {
  const reply = await exchange(service, "write", { method: "GET", path: "/api/admin/user" });
  if (!succeeded(reply)) return { result: "failed", detail: describeFailure(service, "write", reply) };
  const caller = jsonOf(reply);
  const mayToggle = ({ permission }: { permission: string }) =>
    ["ADMIN", "UPDATE_FEATURE_ENVIRONMENT"].includes(permission);
  if (fits(Caller, caller) && caller.permissions.some(mayToggle))
    return { result: "ok", detail: "It may switch flags." };
  const detail = `The token in ${service.credentials.write.variable} may not switch flags. Give it a role that may.`;
  return { result: "failed", detail };
}
