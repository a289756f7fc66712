export const INSTRUCTIONS_PATH = "changes/AGENTS.md";

export function instructionsTemplate(project: string): string {
  return `# Changing a feature flag

A flag change is a production write. You propose it, and a code owner approves it by merging.

1. Read the flag: \`flagwright get ${project}/production/NAME --json\`. \`flagwright list\` shows the names.
2. Propose one change, citing the revision that you read. \`flagwright propose --help\` lists the kinds.

   \`\`\`sh
   flagwright propose ${project}/production/NAME --percentage 25 --revision 17 --pr \\
     --reason "why" --impact "who is affected" --rollback-when "what would call for undoing it"
   \`\`\`

   A switch-off (\`--off\`) needs only \`--reason\`. Add \`--session ID\` if FLAGWRIGHT_SESSION is not set.
3. Follow it: \`flagwright status ID --wait\`. Only \`applied\` and \`no_change\` are success.

An agent that speaks MCP can do the same through \`flagwright mcp\`.

- On \`stale\`, look at the new state and decide again. Do not just repeat the request.
- On \`needs_review\`, \`unverified\` or \`diverged\`, stop and tell a person.
- To undo a change: \`flagwright rollback ID --pr\`. Deleting or reverting its file undoes nothing.
- Never merge or approve a proposal, edit a merged envelope, or put a credential in one.
- A pull request with an envelope may not touch \`policies/\`, CODEOWNERS or \`.github/\`.
`;
}
