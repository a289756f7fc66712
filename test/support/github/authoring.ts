import { type Files, NO_COMMIT } from "./bare-repository.ts";
import { addPull, commitFiles, moveBranch } from "./branches.ts";
import type { State } from "./state.ts";

interface Content {
  by: string;
  /** One commit. */
  files?: Files;
  /** Several commits. */
  commits?: Files[];
  message?: string;
}

interface NewPullRequest extends Content {
  /** With no files, a branch that is already there. */
  branch?: string;
  /** The branch that it aims at. */
  base?: string;
  /** The commit that its branch starts from. The base's tip if absent. */
  from?: string;
  /** The branch lives in the author's fork. */
  fork?: boolean;
  title?: string;
  /** For a pull request by "Copilot", the person who asked for it. */
  requester?: string;
}

export function authoring(state: State) {
  const write = (parent: string | undefined, { by, files, commits = files ? [files] : [], message }: Content) =>
    commitFiles(state, parent, commits, { by, message });

  return {
    /** Pushes straight to a branch, the default one unless named. `from` rewrites it from that commit. Gives the tip. */
    push: ({ branch = state.defaultBranch, from, ...content }: Content & { branch?: string; from?: string }) =>
      state.inTurn(async () => {
        const before = (await state.git.tip(branch)) ?? NO_COMMIT;
        const after = await write(from ?? before, content);
        return moveBranch(state, { repository: state.repository, branch, before, after, by: content.by });
      }),

    /** Pushes a new branch and opens a pull request from it. Gives its number. */
    openPullRequest: (options: NewPullRequest) =>
      state.inTurn(async () => {
        const { by, fork, base = state.defaultBranch, branch = `change-${state.nextNumber()}` } = options;
        state.user(by, fork ? "read" : "write");
        const source = fork ? `${by.replace("[bot]", "")}/${state.repository.split("/")[1]}` : state.repository;
        const branches = await state.git.branches();
        const before = (fork ? undefined : branches.get(branch)) ?? NO_COMMIT;
        const head = await write(options.from ?? (before === NO_COMMIT ? branches.get(base) : before), options);
        if (head !== before) await moveBranch(state, { repository: source, branch, before, after: head, by });
        const pull = await addPull(state, { by, title: options.title ?? branch, body: "", base, branch, head, source });
        if (options.requester) state.addEvent(pull, "copilot_work_started", options.requester);
        return pull.number;
      }),

    /** Pushes to a pull request's branch. `from` makes it a forced push from that commit. Gives the new head. */
    pushTo: (number: number, { from, ...content }: Content & { from?: string }) =>
      state.inTurn(async () => {
        const { source, branch, head } = state.pull(number);
        const after = await write(from ?? head, content);
        return moveBranch(state, { repository: source, branch, before: head, after, by: content.by });
      }),

    /** Deletes a pull request's branch, which closes it if it is open. `refs/pull/N/head` stays. */
    deleteBranch: (number: number, { by }: { by: string }) =>
      state.inTurn(async () => {
        const { source, branch, head } = state.pull(number);
        await moveBranch(state, { repository: source, branch, before: head, after: NO_COMMIT, by });
      }),

    /** Deletes the fork that a pull request came from. */
    deleteFork(number: number) {
      state.pull(number).source = null;
    },

    /** Aims a pull request at another branch, the default one unless named. */
    retarget(number: number, { by, base = state.defaultBranch }: { by: string; base?: string }) {
      state.pull(number).base = base;
      state.addEvent(state.pull(number), "base_ref_changed", by);
    },

    /** Closes a pull request without merging it. */
    close: (number: number, { by }: { by: string }) => state.setState(state.pull(number), "closed", by),

    /** Reopens a closed pull request. */
    reopen: (number: number, { by }: { by: string }) => state.setState(state.pull(number), "open", by),

    /** Comments on a pull request. */
    comment(number: number, { by, body }: { by: string; body: string }) {
      state.addComment(state.pull(number), by, body);
    },

    /** Opens an issue. */
    openIssue({ by, title, body }: { by: string; title: string; body: string }) {
      state.issues.push(state.newIssue(by, title, body));
    },
  };
}
