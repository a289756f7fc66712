import type { Issue, Pull, State } from "./state.ts";

const USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions";
const REPOSITORY_LINKS = `archive assignees blobs branches collaborators comments commits compare contents contributors
  deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
  languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees
  git ssh svn`;
const REPOSITORY_COUNTS =
  "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count";
const REPOSITORY_SWITCHES = "has_downloads has_projects has_wiki has_pages archived disabled";

function each(names: string, entry: (name: string) => [string, unknown]) {
  return Object.fromEntries(names.split(/\s+/).map(entry));
}

const links = (url: string, names: string) => each(names, (name) => [`${name}_url`, `${url}/${name}`]);
const hrefs = (url: string, names: string) => each(names, (name) => [name, { href: `${url}/${name}` }]);
const ids = (id: number) => ({ id, node_id: `N_${id}` });
const api = (state: State, path: string) => `${state.url}/repos/${state.repository}/${path}`;
const page = (state: State, path: string) => `${state.url}/${state.repository}/${path}`;

export function userReply(state: State, login: string) {
  const { id, bot, login: spelled } = state.user(login);
  const url = `${state.url}/users/${encodeURIComponent(spelled)}`;
  const type = bot ? "Bot" : "User";
  return {
    ...ids(id),
    ...links(url, USER_LINKS),
    login: spelled,
    type,
    url,
    html_url: url,
    gravatar_id: "",
    site_admin: false,
  };
}

export function repositoryReply(state: State, fullName = state.repository) {
  const [owner, name] = fullName.split("/");
  const url = `${state.url}/repos/${fullName}`;
  return {
    ...ids(state.user(owner, "none").id + 1_000_000),
    ...links(url, REPOSITORY_LINKS),
    ...each(REPOSITORY_COUNTS, (key) => [key, 0]),
    ...each(REPOSITORY_SWITCHES, (key) => [key, false]),
    ...each("description homepage language mirror_url license pushed_at created_at updated_at", (key) => [key, null]),
    name,
    full_name: fullName,
    owner: userReply(state, owner),
    url,
    html_url: `${state.url}/${fullName}`,
    clone_url: `${state.url}/${fullName}.git`,
    default_branch: state.defaultBranch,
    fork: fullName !== state.repository,
    private: state.settings.private,
    ssh_url: `git@127.0.0.1:${fullName}.git`,
    has_issues: true,
  };
}

function issueFields(state: State, issue: Issue) {
  return {
    ...ids(issue.number),
    number: issue.number,
    state: issue.state,
    title: issue.title,
    body: issue.body,
    user: userReply(state, issue.author),
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
    author_association: "MEMBER",
    labels: [],
    assignee: null,
    milestone: null,
    locked: false,
  };
}

export function issueReply(state: State, issue: Issue) {
  const url = api(state, `issues/${issue.number}`);
  const html_url = page(state, `issues/${issue.number}`);
  return {
    ...issueFields(state, issue),
    ...links(url, "comments events labels repository"),
    ...("head" in issue && { pull_request: { ...links(url, "diff patch html"), url } }),
    url,
    html_url,
    comments: state.comments.filter(({ number }) => number === issue.number).length,
  };
}

/** A pull request as lists give it: without `merged` or `merged_by`. */
export function listedPullReply(state: State, pull: Pull) {
  const url = api(state, `pulls/${pull.number}`);
  const side = (repository: string | null, ref: string, sha: string) => {
    const repo = repository === null ? null : repositoryReply(state, repository);
    const user = repo?.owner ?? userReply(state, pull.author);
    return { label: `${user.login}:${ref}`, ref, sha, repo, user };
  };
  const arming = { merge_method: "merge", commit_title: pull.title, commit_message: "" };
  return {
    ...issueFields(state, pull),
    ...links(url, "comments commits diff issue patch review_comment review_comments statuses"),
    _links: hrefs(url, "comments commits statuses html issue review_comments review_comment self"),
    url,
    html_url: page(state, `pull/${pull.number}`),
    base: side(state.repository, pull.base, pull.baseCommit),
    head: side(pull.source, pull.branch, pull.head),
    merged_at: pull.merge?.at ?? null,
    merge_commit_sha: pull.merge?.commit ?? null,
    auto_merge: pull.armedBy ? { enabled_by: userReply(state, pull.armedBy), ...arming } : null,
  };
}

export function pullReply(state: State, pull: Pull) {
  return {
    ...listedPullReply(state, pull),
    ...each("additions deletions changed_files comments commits review_comments", (key) => [key, 0]),
    merged: pull.merge !== undefined,
    merged_by: pull.merge ? userReply(state, pull.merge.by) : null,
    mergeable: null,
    mergeable_state: "unknown",
    maintainer_can_modify: false,
  };
}

export function commentReply(state: State, comment: State["comments"][number]) {
  return {
    ...ids(comment.id),
    url: api(state, `issues/comments/${comment.id}`),
    html_url: page(state, `issues/${comment.number}#issuecomment-${comment.id}`),
    issue_url: api(state, `issues/${comment.number}`),
    user: userReply(state, comment.author),
    body: comment.body,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
    author_association: "MEMBER",
  };
}

export function activityReply(state: State, { id, before, after, branch, at, type, by }) {
  const actor = userReply(state, by);
  return { ...ids(id), before, after, ref: `refs/heads/${branch}`, timestamp: at, activity_type: type, actor };
}

export function eventReply(state: State, issue: Issue, { id, event, by, at, commit = null, ...details }) {
  const url = api(state, `pulls/${issue.number}`);
  const actor = userReply(state, by);
  switch (event) {
    case "commented":
      return { event, actor, ...commentReply(state, details.comment) };
    case "reviewed": {
      const where = { ...links(url, "html pull_request"), _links: hrefs(url, "html pull_request") };
      const review = { user: actor, state: details.verdict, commit_id: commit, submitted_at: at, body: null };
      return { event, ...ids(id), ...where, ...review, author_association: "MEMBER" };
    }
    case "committed": {
      const author = { name: by, email: "author@example.com", date: at };
      const verification = { verified: false, reason: "unsigned", signature: null, payload: null, verified_at: null };
      const content = { message: "", tree: { sha: commit, url }, parents: [], verification };
      return { event, sha: commit, node_id: `C_${commit}`, url, html_url: url, author, committer: author, ...content };
    }
    default: {
      const dismissal = details.dismissed && { dismissed_review: { ...details.dismissed, dismissal_message: null } };
      const rest = { commit_id: commit, commit_url: null, performed_via_github_app: null, ...dismissal };
      return { event, ...ids(id), url, actor, created_at: at, ...rest };
    }
  }
}
