import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Serves on loopback until the test ends. `answer` gives [status, body, headers], or nothing to stay silent. */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: body && JSON.parse(body),
    };
    requests.push(request);
    const [status, reply, headers] = answer(request) ?? [];
    if (status) response.writeHead(status, headers).end(typeof reply === "string" ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
