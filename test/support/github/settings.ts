export interface Environment {
  /** Null if every branch is admitted. */
  policy: { protected_branches: boolean; custom_branch_policies: boolean } | null;
  branches: { name: string; type: string }[];
  waitMinutes?: number;
  secrets: Record<string, string>;
}

/** What an admin can set. Secrets are kept as they were before sealing. */
export class Settings {
  private = true;
  /** With `private`, there are no rulesets and no environment's rules or secrets. */
  freePlan = false;
  deployKeysAllowed = true;
  /** Made up, unless a test has a server of its own. */
  hostKeys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"];
  sshUrl?: string;
  rulesets: any[] = [];
  environments: Record<string, Environment> = {};
  secrets: Record<string, string> = {};
  organizationSecrets: Record<string, string> = {};
  deployKeys: { id: number; title: string; key: string; read_only: boolean }[] = [];
  eventPolicies: any[] = [];
  actions = { enabled: true, allowed_actions: "all" };
  selectedActions = { github_owned_allowed: false, patterns_allowed: ["acme/*"] };
  workflowToken = { default_workflow_permissions: "read", can_approve_pull_request_reviews: false };
  workflowState = "active";
  codeownersErrors: { path: string; line: number; kind: string }[] = [];

  rulesetsOn(branch: string) {
    return this.rulesets.filter(
      ({ enforcement, conditions }) =>
        enforcement === "active" &&
        conditions.ref_name.include.some((ref) => [`refs/heads/${branch}`, "~ALL"].includes(ref)),
    );
  }

  /** The refs that this user may not push to. Merges by a test's people are not held to rulesets. */
  refsClosedTo({ permission }: { permission: string }): string[] {
    const bypasses = ({ actor_type, bypass_mode }) =>
      permission === "admin" && actor_type === "RepositoryRole" && bypass_mode === "always";
    return this.rulesets
      .filter(({ enforcement, bypass_actors }) => enforcement === "active" && !bypass_actors.some(bypasses))
      .filter(({ rules }) => rules.some(({ type }) => ["update", "pull_request"].includes(type)))
      .flatMap(({ conditions }) => conditions.ref_name.include);
  }
}
