import { describeFailure, type Reply, type Service } from "../http/exchange.ts";

const APPROVAL_REQUIRED = 405;
/** The API does not say which of these a failed `test` gives. */
const FAILED_TEST_STATUSES = [400, 409, 422];

export function mayBeFailedTest({ status }: Reply): boolean {
  return FAILED_TEST_STATUSES.some((each) => each === status);
}

export function explainRefusal(service: Service, reply: Reply): string | undefined {
  if (reply.status === APPROVAL_REQUIRED) {
    return 'LaunchDarkly requires its own approval here. Give the write token\'s role the "bypassRequiredApproval" action, so that the pull request is the approval.';
  }
  if (!mayBeFailedTest(reply)) return undefined;
  return `${describeFailure(service, "write", reply)} It does so when someone has just made an edit, when a scheduled change or an approval request is in the way, and when a value is not valid.`;
}
