const SHAPES = [
  String.raw`\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})`,
  String.raw`\b(?:api|sdk|mob)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
  // Unleash: `user:…`, or `project:environment.…`.
  String.raw`(?:\buser:|:[\w*-]{1,100}\.)[0-9a-f]{56}\b`,
  String.raw`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
  String.raw`\bxox[abprs]-[\w-]{20,}`,
  String.raw`\bsk[-_](?:live|ant|proj)[-_][\w-]{20,}`,
  String.raw`\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,}`,
  String.raw`\bBearer [\w.~+/=-]{24,}`,
  String.raw`://[^\s/:@"]{1,100}:[^\s/@"]{3,200}@`,
  String.raw`-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*`,
  // The body of an Ed25519 private key, such as the ledger's.
  String.raw`MC4CAQAwBQYDK2VwBCIEI[\w+/]{43}`,
];
const CREDENTIAL = new RegExp(SHAPES.join("|"), "g");
const SHORTEST_SECRET = 8;

/** Replaces what has the shape of a credential, and the secrets that this process holds. */
export function redact(text: string, secrets: readonly string[] = []): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text)
    .replace(CREDENTIAL, "[redacted]");
}

export function holdsCredential(text: string, secrets: readonly string[]): boolean {
  return redact(text, secrets) !== text;
}
