import { expect, test } from "vitest";
import { gitHubAddress } from "../../../src/adapters/github/address.ts";

test.each([
  ["git@github.com:acme/flags.git", "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/acme/flags", "https://api.github.com"],
  ["https://maria@GitHub.com/acme/flags/", "https://api.github.com"],
  ["https://acme.ghe.com/acme/flags.git", "https://api.acme.ghe.com"],
  ["https://git.example.com:8443/acme/flags.git", "https://git.example.com:8443/api/v3"],
])("%s has its API at %s", (remote, apiUrl) => {
  expect(gitHubAddress(remote, {})).toMatchObject({ apiUrl, repository: "acme/flags" });
});

test("a remote that is not GitHub's is refused", () => {
  expect(() => gitHubAddress("git@gitlab.com:acme/flags.git", {})).toThrow("init --local");
  expect(() => gitHubAddress("/srv/git/flags.git", {})).toThrow("not a GitHub address");
});
