import type { Due } from "../../domain/expiry.ts";
import { counted } from "../../domain/finding.ts";
import type { TargetRecord } from "../../domain/ledger/state.ts";
import { acknowledgeCommand } from "../../domain/operations/acknowledge-state.ts";
import { isKilled } from "../../domain/snapshot.ts";
import { targetKey } from "../../domain/target.ts";
import { canonicalMoment } from "../../domain/time.ts";
import type { Flag } from "../../runtime/flag.ts";
import { momentText } from "../describe.ts";
import type { ReportData } from "./data.ts";
import {
  badge,
  flagName,
  html,
  note,
  percent,
  section,
  table,
  wrapping,
  type Content,
  type Html,
  type Tone,
} from "./html.ts";

const DUES: Record<Due["state"], [Tone, string]> = {
  overdue: ["bad", "Overdue"],
  archived_in_use: ["bad", "Still in use"],
  rollback_due: ["bad", "Rollback due"],
  rollback_blocked: ["warn", "Rollback blocked"],
  removable: ["accent", "Ready to remove"],
  expiring: ["warn", "Expires soon"],
  undated: ["plain", "No date"],
};

export function dayText(moment: string): string {
  return momentText((canonicalMoment(moment) ?? moment).slice(0, 10));
}

export function unsettledIn({ environments }: ReportData): TargetRecord[] {
  return environments.flatMap(({ flags }) => flags).filter(({ hold, drift }) => hold ?? drift);
}

export function attentionSection(data: ReportData): Html {
  const item = (label: Html, flag: string, owner: string | null | undefined, what: string, commands: string[]) =>
    html`<li>
      <div>${label}</div>
      <div>${flagName(flag)}</div>
      <div>
        It ${what}.${owner && html` <span class="muted">Owner: ${owner}</span>`}
        ${
          commands.length > 0 &&
          html`<details>
            <summary>What resolves it</summary>
            ${commands.map((line) => html`<pre>${line}</pre>`)}
          </details>`
        }
      </div>
    </li>`;
  const unsettled = unsettledIn(data).map(({ target, snapshot, hold, drift }) => {
    const what = hold
      ? `is on hold, because ${hold.request_id} ended as ${hold.status}`
      : `was changed outside Flagwright, as seen on ${dayText(drift?.at ?? "")}`;
    const command = acknowledgeCommand(targetKey(target), "Inspected");
    return item(
      hold ? badge("bad", "On hold") : badge("warn", "Drifted"),
      targetKey(target),
      snapshot.metadata?.owner,
      what,
      [command],
    );
  });
  const dues = data.dues.map(({ state, flag, owner, date, message, commands }) =>
    item(badge(...DUES[state]), flag, owner, date ? message.replace(date, dayText(date)) : message, commands),
  );
  const items = [...unsettled, ...dues];
  const lead =
    items.length === 0
      ? "No flag is overdue, due soon, on hold or drifted."
      : "Flags that wait for a person. None of this changes what is served.";
  return section(
    "attention",
    "Expiries and holds",
    lead,
    items.length > 0 &&
      html`<ul class="card attention">
        ${items}
      </ul>`,
  );
}

export function flagsSection({ environments, dues }: ReportData): Html {
  const tones = new Map(
    dues.flatMap(({ flag, state }) => (state === "overdue" || state === "expiring" ? [[flag, DUES[state][0]]] : [])),
  );
  const header = ["Flag", "State", "Rollout", "Kind", "Owner", "Expires", "Changed"];
  const tables = environments.map(
    ({ environment, live, provider, flags }) =>
      html` <h3>
          ${environment} ${badge(live ? "accent" : "plain", live ? "Live" : "Not live")}
          <small>${counted(flags.length, "flag")}, ${provider === "builtin" ? "built in" : provider}</small>
        </h3>
        ${
          flags.length > 0 &&
          html`<div class="card">
            ${table(
              "flags",
              header,
              flags.map((record) => flagRow(record, tones.get(targetKey(record.target)))),
            )}
          </div>`
        }`,
  );
  const lead = "As the ledger last saw them. The rollout is the share of those whom no rule or list decides.";
  return section("flags", "Flags by environment", lead, tables.length > 0 ? tables : note("No flag matches."));
}

function flagRow({ target, snapshot, hold, changed_at }: TargetRecord, expiry: Tone | undefined): Content[] {
  const { flag, metadata, revision } = snapshot;
  const date = metadata?.expires_at && dayText(metadata.expires_at);
  return [
    html`<span class="name">${wrapping(target.name)}</span
      >${metadata?.description && html`<small>${metadata.description}</small>`}`,
    [
      isKilled(snapshot) ? badge("bad", "Killed") : flag?.enabled ? badge("good", "On") : badge("plain", "Off"),
      hold && badge("bad", "On hold"),
    ],
    rolloutCell(flag),
    metadata?.binding === "kill_switch" ? "kill switch" : metadata?.kind,
    metadata?.owner,
    date && expiry ? badge(expiry, date) : date,
    html`<span title="revision ${revision}">${dayText(changed_at)}</span>`,
  ];
}

function rolloutCell(flag: Flag | undefined): Html {
  const { enabled = false, percentage = 0, rules = [], allowlist = [] } = flag ?? {};
  const lists = [rules.length > 0 && counted(rules.length, "rule"), allowlist.length > 0 && "an allowlist"].filter(
    Boolean,
  );
  const share = enabled ? percentage : 0;
  const aside = enabled ? lists.length > 0 && `and ${lists.join(", ")}` : `${percentage}% when on`;
  const bar = html`<span class="bar"><i style="width:${percent(share / 100)}"></i></span>`;
  return html`<span class="share ${!enabled && "muted"}">${bar}${share}%</span
    >${aside && html`<small>${aside}</small>`}`;
}
