import { Rejection } from "../flag-service/routing.ts";
import { commentReply, eventReply, issueReply } from "./replies.ts";
import { type Call, found, inState, type Route, sorted } from "./route.ts";

const everyIssue = ({ state }: Call) => [...state.issues, ...state.pulls].toSorted((a, b) => a.number - b.number);

function issueOf(call: Call, wanted = +call.params.issue_number) {
  return found(everyIssue(call).find(({ number }) => number === wanted));
}

function textOf({ state, body: { body = "" } }: Call) {
  const limit = state.faults.maxBodyLength;
  if (body.length > limit) throw new Rejection(422, `Body is too long (maximum is ${limit} characters)`);
  return body;
}

export const issueRoutes: Route[] = [
  {
    name: "GET /repos/{owner}/{repo}/issues/comments",
    scopes: ["issues", "pull-requests"],
    answer: ({ state, query }) =>
      // GitHub ignores `direction` without `sort`.
      sorted(state.comments, query.sort ? query : { direction: "asc" }).map((each) => commentReply(state, each)),
  },
  {
    name: "PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}",
    scopes: ["issues", "pull-requests"],
    answer(call) {
      const { state, params } = call;
      const comment = found(state.comments.find(({ id }) => id === +params.comment_id));
      Object.assign(comment, { body: textOf(call), updatedAt: state.now() });
      issueOf(call, comment.number).updatedAt = comment.updatedAt;
      return commentReply(state, comment);
    },
  },
  {
    name: "GET /repos/{owner}/{repo}/issues/{issue_number}/comments",
    scopes: ["issues", "pull-requests"],
    answer(call) {
      const { number } = issueOf(call);
      return call.state.comments.filter((each) => each.number === number).map((each) => commentReply(call.state, each));
    },
  },
  {
    name: "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
    scopes: ["pull-requests"],
    answer: (call) => commentReply(call.state, call.state.addComment(issueOf(call), call.user.login, textOf(call))),
  },
  {
    name: "GET /repos/{owner}/{repo}/issues/{issue_number}/timeline",
    scopes: ["issues", "pull-requests"],
    answer(call) {
      const issue = issueOf(call);
      const shown = issue.events.filter(({ late }) => !(late && call.state.faults.timelineLags));
      return shown.map((event) => eventReply(call.state, issue, event));
    },
  },
  {
    name: "GET /repos/{owner}/{repo}/issues",
    scopes: ["issues"],
    answer(call) {
      const { creator } = call.query;
      const issues = everyIssue(call).filter((each) => inState(call, each) && (!creator || each.author === creator));
      return sorted(issues, call.query).map((issue) => issueReply(call.state, issue));
    },
  },
  {
    name: "POST /repos/{owner}/{repo}/issues",
    scopes: ["issues"],
    answer(call) {
      const issue = call.state.newIssue(call.user.login, call.body.title, textOf(call));
      call.state.issues.push(issue);
      return issueReply(call.state, issue);
    },
  },
  {
    name: "PATCH /repos/{owner}/{repo}/issues/{issue_number}",
    scopes: ["issues"],
    answer(call) {
      const { state, body, user } = call;
      const issue = issueOf(call);
      if (body.body !== undefined) issue.body = textOf(call);
      Object.assign(issue, { title: body.title ?? issue.title, updatedAt: state.now() });
      if (body.state) state.setState(issue, body.state, user.login);
      return issueReply(state, issue);
    },
  },
];
