import { expect, test } from "vitest";
import { allPages } from "../../../src/adapters/http/many.ts";
import { route } from "../../../src/adapters/http/path.ts";
import { startUnleashDouble } from "../../support/unleash/double.ts";
import { drive } from "../flag-service/driver.ts";

const CALL = { method: "DELETE", path: "/api/admin/segments/1" };

test("a redirect is not followed, by a read or a write", async () => {
  await using server = await startUnleashDouble();
  await using elsewhere = await startUnleashDouble();
  server.faults.answer = { status: 307, headers: { location: `${elsewhere.url}/api/admin/segments` } };
  const { provider, read } = drive(server);

  await expect(read("checkout")).rejects.toThrow("Redirects are not followed");
  expect(await provider.write([CALL])).toMatchObject({ execution: "unknown" });
  expect(elsewhere.requests).toEqual([]);
});

test.for(["<html>Sign in</html>", { segments: [{ id: "1" }] }])("a 200 with %j cannot tell", async (body) => {
  await using server = await startUnleashDouble();
  server.faults.answer = { status: 200, body };
  await expect(drive(server).read("checkout")).rejects.toThrow("not what Unleash sends");
});

test("on a 502 a read is tried four times and a write once", async () => {
  await using server = await startUnleashDouble();
  server.faults.answer = { status: 502 };
  const { provider, read } = drive(server);

  await expect(read("checkout")).rejects.toThrow("answered 502");
  expect(await provider.write([CALL])).toMatchObject({ execution: "unknown" });
  expect(server.requests.map(({ token }) => token)).toEqual(["read", "read", "read", "read", "write"]);
});

test("a long reply is redacted before it is cut, and is cut between characters", async () => {
  await using server = await startUnleashDouble();
  const secret = server.tokens.write.split(".")[1];
  server.faults.answer = { status: 400, body: `${"x".repeat(1989)}${secret}${"😀".repeat(1000)}` };

  const { replies } = await drive(server).provider.write([CALL]);

  expect(replies[0].body.slice(1988)).toBe("x[redacted]\uFFFD…");
});

test("a name cannot leave its place in a path", () => {
  expect(route`/flags/${"a/b?c"}`).toBe("/flags/a%2Fb%3Fc");
  expect(() => route`/flags/${".."}`).toThrow("cannot be a name");
});

test("pages without a total end at the first with nothing new, and a list cut short cannot tell", async () => {
  const pages = (total) => async (offset) => ({ items: ["a", "b", "c"].slice(offset, offset + 2), total });
  expect(await allPages(pages(undefined), String)).toEqual(["a", "b", "c"]);
  await expect(allPages(pages(5), String)).rejects.toThrow("after 3 of its 5");
});
