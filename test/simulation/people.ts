import { LEDGER } from "../support/memory/git.ts";
import { POLICY, type MemoryWorld } from "../support/memory/world.ts";
import { Agents } from "./agents.ts";
import * as cast from "./cast.ts";
import { AGENT, keyIn, SEGMENT } from "./cast.ts";
import type { Random } from "./random.ts";

const fileOf = (envelope: any, name = envelope.request_id) => ({
  [`changes/${keyIn(envelope)}/${name}.json`]: JSON.stringify(envelope),
});

/** Everything that happens around the jobs. Each act gives a line for the story, or nothing if it had no occasion. */
export function peopleIn(world: MemoryWorld, random: Random) {
  const { forge, git, provider } = world;
  const agents = new Agents(world, random);
  const pulls = (state: string) => forge.pulls.filter((pull) => pull.state === state);
  const onMain = () => [...git.filesAt(git.tip()).keys()].filter((path) => path.startsWith("changes/"));
  const withOne = <Item>(items: Item[], act: (item: Item) => string) =>
    items.length > 0 ? act(random.pick(items)) : undefined;
  let copies = 0;

  function open(by: string, files: Record<string, string | null>) {
    const number = forge.open(by, files);
    return `${by} opens #${number} ${JSON.stringify(files)}${random.chance(0.6) ? `; ${merge(number)}` : ""}`;
  }

  function merge(number: number) {
    const careful = random.chance(0.75);
    const reviewers = careful ? ["tom", "ana"] : cast.PEOPLE.filter(() => random.chance(0.25));
    const by = careful ? "maria" : random.pick(["maria", "tom", "ana", "sam", AGENT]);
    const way = random.weighted({ merge: 6, auto_merge: 1, merge_queue: 1 });
    for (const reviewer of reviewers) forge.act(number, reviewer);
    if (way !== "merge") forge.act(number, by, way);
    const pushed = random.chance(0.08) ? `; ${revise(number)}` : "";
    const method = random.pick(["merge", "squash", "rebase"] as const);
    forge.merge(number, way === "merge" ? by : undefined, method);
    return `reviews by [${reviewers.join()}]${pushed}; ${by} lands #${number} (${way}, ${method})`;
  }

  function revise(number: number) {
    const [path] = Object.keys(forge.pull(number).commits.at(-1)!).filter((each) => each.startsWith("changes/"));
    const files = { ...(random.chance(0.6) && { [path!]: null }), ...fileOf(agents.next()) };
    forge.pushTo(number, files);
    return `#${number} gets ${JSON.stringify(files)}`;
  }

  const acts = {
    propose: () => {
      const envelopes = [agents.next()];
      while (random.chance(0.25)) envelopes.push(agents.next(envelopes[0]));
      const by = random.weighted({ [AGENT]: 20, [cast.JUNIOR]: 2, maria: 2, tom: 1, [cast.OUTSIDER]: 1 });
      const more = random.weighted({ none: 40, guarded: 1, broken: 1 });
      return open(
        by,
        Object.assign(
          {},
          ...envelopes.map((each) => fileOf(each)),
          more === "guarded" && { ".github/notes.txt": String(++copies) },
          more === "broken" && { [`changes/broken-${++copies}.json`]: `{ "copy": ${copies}` },
        ),
      );
    },
    resend: () => open(AGENT, fileOf(random.pick(agents.written.slice(-5)), `copy-${++copies}`)),
    merge: () => withOne(pulls("open"), ({ number }) => merge(number)),
    revise: () => withOne(pulls("open"), ({ number }) => revise(number)),
    close: () =>
      withOne(pulls("open"), ({ number, author }) => {
        const by = random.pick([author.id, "maria"]);
        forge.close(number, by);
        return `${by} closes #${number}`;
      }),
    reopen: () => withOne(pulls("closed"), ({ number }) => (forge.reopen(number), `#${number} is reopened`)),
    prune: () => withOne(onMain().slice(-3), (path) => open(AGENT, { [path]: null })),
    edit: () => withOne(onMain().slice(-3), (path) => open(AGENT, { [path]: JSON.stringify(agents.next()) })),
    push: () => {
      const files = fileOf(agents.next());
      forge.push("maria", files);
      return `maria pushes ${JSON.stringify(files)}`;
    },
    policy: () => {
      const edits = {
        session: ({ revoked }: any) => (revoked.sessions = revoked.sessions.length > 0 ? [] : ["run-2"]),
        proposer: ({ revoked }: any) => (revoked.proposers = revoked.proposers.length > 0 ? [] : ["junior", "tom"]),
        request: ({ revoked }: any) => revoked.requests.push(agents.written.at(-1).request_id),
        self: ({ approval }: any) => (approval.allow_self = !approval.allow_self),
      };
      const [name, edit] = random.pick(Object.entries(edits));
      world.editPolicy(edit);
      return `the policy changes (${name})`;
    },
    breakPolicy: () => (forge.push("admin", { [POLICY]: "{" }), "the policy breaks"),
    owners: () => {
      const second = random.pick(["tom", "sam"]);
      forge.push("admin", { CODEOWNERS: cast.codeownersWith(second) });
      return `${second} is the second owner`;
    },
    byHand: () => {
      const key = random.pick([...provider.flags.keys()]);
      const { flag } = provider.peek(key).served;
      const edit = random.pick([{ enabled: !flag!.enabled }, { percentage: random.pick([0, 10, 40]) }, {}]);
      provider.set(key, { flag: { ...flag!, ...edit } });
      return `${key} is edited by hand ${JSON.stringify(edit)}`;
    },
    strayCommit: () => {
      const path = random.pick(["ledger.json", `state/${cast.PRODUCTION}/alpha.json`, "audit/000000000001.jsonl"]);
      git.branches.set(LEDGER, git.commitFiles([git.tip(LEDGER)], { [path]: random.pick(["{}", null]) }, "intruder"));
      return `a stray commit spoils ${path}`;
    },
    wait: () => {
      const ms = random.pick([
        11 * cast.SECOND,
        11 * cast.SECOND,
        6 * cast.MINUTE,
        11 * cast.MINUTE,
        13 * cast.HOUR,
        25 * cast.HOUR,
      ]);
      world.advance(ms);
      return `${ms / 1000} s pass`;
    },
  };

  function opening() {
    forge.teams = { "acme/ops": cast.OPS_TEAM };
    provider.set(cast.BY_HAND, { flag: { ...cast.UNTARGETED, ...cast.SERVED } });
    for (const requests of cast.OPENING) {
      const files = Object.entries(requests).map(([key, requested]) =>
        fileOf(agents.envelope(key === SEGMENT ? "edit_segment" : "create_flag", key, { revision: null }, requested)),
      );
      const number = forge.open(AGENT, Object.assign({}, ...files));
      for (const reviewer of ["tom", "ana"]) forge.act(number, reviewer);
      forge.merge(number, "maria");
    }
  }

  return { acts, opening, agents };
}

export const ACTS = {
  propose: 24,
  resend: 2,
  merge: 6,
  revise: 1,
  close: 3,
  reopen: 1,
  prune: 1.5,
  edit: 0.7,
  push: 0.7,
  policy: 2.5,
  breakPolicy: 0.4,
  owners: 0.7,
  byHand: 3,
  strayCommit: 0.5,
  wait: 4,
};
