// A local authorisation server with a consent page, and a service that it guards.
import { text } from "node:stream/consumers";
import type { World } from "./world";

/** Returns the service's URL. `metadata` replaces what the authorisation server says of itself. */
export async function guardedService(world: World, metadata: object = {}): Promise<string> {
  const origin = await world.serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", origin);
    const json = (body: object) =>
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    const body = await text(request);
    if (pathname === "/.well-known/oauth-protected-resource")
      json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    else if (pathname === "/.well-known/oauth-authorization-server") {
      const endpoints = Object.fromEntries(
        ["authorization", "token", "registration"].map((name) => [`${name}_endpoint`, `${origin}/${name}`]),
      );
      json({
        issuer: origin,
        ...endpoints,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        ...metadata,
      });
    } else if (pathname === "/registration")
      json({ client_id: "console", redirect_uris: JSON.parse(body).redirect_uris });
    else if (pathname === "/authorization" && request.method === "GET") {
      const buttons =
        '<button name="choice" value="code=c">Allow</button><button name="choice" value="error=access_denied">Deny</button>';
      response.writeHead(200, { "content-type": "text/html" }).end(`<form method="post">${buttons}</form>`);
    } else if (pathname === "/authorization") {
      const location = `${searchParams.get("redirect_uri")}?${new URLSearchParams(body).get("choice")}&state=${searchParams.get("state")}`;
      response.writeHead(303, { location }).end();
    } else if (pathname === "/token") json({ access_token: "issued-token", token_type: "Bearer" });
    else if (pathname !== "/mcp") response.writeHead(404).end();
    else if (request.headers.authorization !== "Bearer issued-token") {
      response
        .writeHead(401, {
          "www-authenticate": `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"`,
        })
        .end();
    } else json(answer(body));
  });
  return `${origin}/mcp`;
}

/** One reply that serves as a modern service's answer to discovery, to a list and to a call. */
export function answer(request: string): object {
  const discovered = {
    supportedVersions: ["2026-07-28"],
    capabilities: { tools: {} },
    ttlMs: 0,
    cacheScope: "private",
  };
  const tools = [{ name: "private", inputSchema: { type: "object" } }];
  const content = [{ type: "text", text: "let in" }];
  const result = { resultType: "complete", ...discovered, tools, content };
  return { jsonrpc: "2.0", id: JSON.parse(request).id, result };
}
