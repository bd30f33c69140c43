import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Server } from "../support/server.ts";
import type { Subject } from "./measure.ts";

/**
 * The page of ZinkLu/Orca-Orchestration from `url`, with its API answered by our server. Both pages then show the very
 * same Run, and the baseline is spared its calls to Orca.
 */
export async function baseline(url: string, server: Server, run: string, tasks: number) {
  const proxy = createServer((request, response) => {
    const path = request.url ?? "/";
    const answer = async () => {
      if (path === "/api/config") return Response.json({ runId: run });
      if (path.startsWith("/api/")) return Response.json(await server.get(path));
      return fetch(new URL(path, url));
    };
    answer()
      .then(async (reply) => {
        response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "" });
        response.end(await reply.arrayBuffer().then((bytes) => Buffer.from(bytes)));
      })
      .catch(() => response.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const subject: Subject = {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/`,
    node: ".react-flow__node",
    withStatus: (status) => `.react-flow__node [data-status="${status}"]`,
    readyAt: tasks,
  };
  return { subject, close: () => proxy.close().closeAllConnections() };
}
