// npm's oidc-provider, a certified OpenID provider, and a service that takes only its tokens.
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { answer } from "./authorisation";
import type { World } from "./world";

export interface Guarded {
  url: string;
  /** The `grant_type` of each token that was issued. */
  grants: unknown[];
  /** Makes the service refuse the tokens that it has seen so far. */
  expire: () => void;
}

export async function openIdService(world: World): Promise<Guarded> {
  const issuer = await world.serve((request, response) => void handle(request, response));
  const [seen, expired] = [new Set<string>(), new Set<string>()];
  const origin = await world.serve(async (request, response) => {
    const json = (body: object) =>
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    const body = await text(request);
    const sent = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const token = expired.has(sent) ? undefined : await provider.AccessToken.find(sent);
    if (request.url?.startsWith("/.well-known/oauth-protected-resource")) {
      json({ resource: url, authorization_servers: [issuer], scopes_supported: ["tools"] });
    } else if (token?.aud === url) {
      seen.add(sent);
      json(answer(body));
    } else response.writeHead(401, { "www-authenticate": "Bearer" }).end();
  });
  const url = `${origin}/mcp`;
  const provider: Provider = new Provider(issuer, {
    scopes: ["openid", "offline_access", "tools"],
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    features: {
      registration: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: "tools" }) },
    },
  });
  const handle = provider.callback();
  const grants: unknown[] = [];
  provider.on("grant.success", (context) => grants.push(context.oidc.params?.grant_type));
  return { url, grants, expire: () => seen.forEach((token) => expired.add(token)) };
}
