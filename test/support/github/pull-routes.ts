import { Rejection } from "../flag-service/routing.ts";
import { addPull } from "./branches.ts";
import { listedPullReply, pullReply } from "./replies.ts";
import { type Call, found, inState, type Route, sorted } from "./route.ts";

const pullOf = ({ state, params }: Call) => found(state.pulls.find(({ number }) => number === +params.pull_number));

export const pullRoutes: Route[] = [
  {
    name: "GET /repos/{owner}/{repo}/pulls",
    scopes: ["pull-requests"],
    answer(call) {
      const { state, query } = call;
      const pulls = state.pulls
        .filter((pull) => inState(call, pull) && (!query.base || pull.base === query.base))
        // GitHub ignores a `head` that has no owner in front.
        .filter((pull) => !query.head?.includes(":") || `${pull.source?.split("/")[0]}:${pull.branch}` === query.head);
      const direction = query.direction ?? (query.sort === "updated" ? "asc" : "desc");
      return sorted(pulls, { ...query, direction }).map((pull) => listedPullReply(state, pull));
    },
  },
  {
    name: "POST /repos/{owner}/{repo}/pulls",
    scopes: ["pull-requests"],
    answer: ({ state, user, body: { head: branch, base, title, body = "" } }) =>
      state.inTurn(async () => {
        const source = state.repository;
        const head = await state.git.tip(branch);
        if (!head) throw new Rejection(422, "The head is invalid.");
        if (state.pulls.some((pull) => pull.state === "open" && pull.source === source && pull.branch === branch)) {
          throw new Rejection(422, `A pull request already exists for ${branch}.`);
        }
        return pullReply(state, await addPull(state, { by: user.login, title, body, base, branch, head, source }));
      }),
  },
  {
    name: "GET /repos/{owner}/{repo}/pulls/{pull_number}",
    scopes: ["pull-requests", "contents"],
    answer: (call) => pullReply(call.state, pullOf(call)),
  },
  {
    name: "PATCH /repos/{owner}/{repo}/pulls/{pull_number}",
    scopes: ["pull-requests"],
    answer(call) {
      const pull = pullOf(call);
      if (call.body.state && !pull.merge) call.state.setState(pull, call.body.state, call.user.login);
      return pullReply(call.state, pull);
    },
  },
  {
    name: "GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls",
    scopes: ["pull-requests"],
    answer: ({ state, params: { commit_sha } }) =>
      state.pulls
        .filter(() => !state.faults.commitLookupLags)
        .filter((pull) => (pull.merge?.commits ?? (pull.state === "open" ? [pull.head] : [])).includes(commit_sha))
        .map((pull) => listedPullReply(state, pull)),
  },
];
