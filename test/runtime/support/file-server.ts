import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** Serves `text` with an ETag on loopback, until the test ends. */
export async function startFileServer(text: string) {
  const requests: { url?: string; headers: IncomingHttpHeaders; status: number }[] = [];
  const state = { text, status: 200 as number | "drop", url: "", requests };
  const server = createServer(({ url, headers }, response) => {
    if (state.status === "drop") return void response.destroy();
    const etag = `"${createHash("sha256").update(state.text).digest("hex")}"`;
    const status = state.status === 200 && headers["if-none-match"] === etag ? 304 : state.status;
    requests.push({ url, headers, status });
    response.writeHead(status, { etag }).end(status === 200 ? state.text : undefined);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return state;
}
