/** What LaunchDarkly's API description leaves open. The first answer to each is the server's default. */
export const UNKNOWNS = {
  /** The status of a failed `test`. */
  failedTestStatus: [409, 400, 422],
  /** Whether a `test` holds until the write, is checked some time before it, or is ignored. */
  test: ["atomic", "not_atomic", "ignored"],
  /** Whether a `test` may name an environment's `version`. */
  versionPath: ["accepted", "rejected"],
  /** Whether an edit in one environment raises the flag's `_version`. */
  environmentEditRaisesFlag: [true, false],
  /** Which edits of the flag as a whole raise every environment's `version`. */
  raisesEnvironments: ["nothing", "archive_and_variations", "everything"],
  /** The `version` of something new. */
  firstVersion: [1, 0],
  /** Whether the beta route for dependent flags is open to the account. */
  dependentFlags: [true, false],
  /** Whether a stored rollout gets a share of 0 for each variation that it does not name. */
  fillsRollouts: [false, true],
};

export const DEFAULT_ANSWERS = Object.fromEntries(Object.entries(UNKNOWNS).map(([name, [first]]) => [name, first]));

/** The default answers, and then each other answer by itself. */
export const PLAUSIBLE_ANSWERS = [
  {},
  ...Object.entries(UNKNOWNS).flatMap(([name, [, ...others]]) => others.map((answer) => ({ [name]: answer }))),
];
