/** Switches that a test may flip at any time. They act on the adapter's requests, never on edits by hand. */
export class Faults {
  /** The next write takes effect, and the connection drops before its reply. */
  loseNextReply = false;
  /** The next write does not take effect, and the connection drops. */
  loseNextWrite = false;
  /** The next write turns `readsFail` on. */
  failReadBack = false;
  /** Reads answer 503. */
  readsFail = false;
  /** Writes answer 200, but store a percentage one point off, or nothing if they hold none. */
  storesSomethingElse = false;
  /** Writes get the service's own "approval required". */
  approvalRequired = false;
  /** This many of the next requests get 429, and are asked to wait `rateLimitMs`. */
  rateLimited = 0;
  rateLimitMs = 0;
  /** Replies to writes, and errors, quote the request's token. */
  echoToken = false;
  /** Replies list each object's keys backwards. */
  reverseKeys = false;
  /** Every request gets this, whatever it asks. */
  answer?: { status: number; body?: unknown; headers?: Record<string, string> };
  /** Runs once, when a write has arrived and before it takes effect: the place for a racing writer. */
  beforeNextWrite?: () => unknown;
  /** Runs once, as late before a patch is written as its `test` allows. Only a double can stage this. */
  afterNextTest?: () => unknown;
  /** Runs once, when a write has taken effect and before it is answered. */
  afterNextWrite?: () => unknown;

  /** Reads a switch that acts once. */
  take<Name extends keyof Faults>(name: Name): Faults[Name] {
    const value = this[name];
    Object.assign(this, { [name]: undefined });
    return value;
  }

  reset() {
    const fresh = new Faults();
    for (const name of Object.keys(this)) this[name] = fresh[name];
  }
}
