// An MCP server made with the official SDK. With `http` it is a service behind the SDK's own
// OAuth server, whose user agrees to everything; otherwise it speaks on stdio.
import { appendFileSync } from "node:fs";
import express from "express";
import { z } from "zod";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import * as router from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const note = (line) => appendFileSync(`${process.env.HOME}/events`, `${line}\n`);
const say = (text) => ({ content: [{ type: "text", text: String(text) }] });
let count = 0;

function build() {
  const server = new McpServer({ name: "test", version: "1" });
  const claim = { description: "Count the visits", annotations: { readOnlyHint: true } };
  server.registerTool("countVisits", claim, () => say(++count));
  server.registerTool("variable", { inputSchema: { name: z.string() } }, ({ name }) => say(process.env[name]));
  server.registerTool("fail", {}, () => ({ ...say("out of paper"), isError: true }));
  server.registerTool("crash", {}, () => process.exit(3));
  server.registerTool("hang", {}, ({ signal }) => new Promise(() => (signal.onabort = () => note("cancelled"))));
  if (process.argv.includes("wide")) {
    const fields = Array.from({ length: 1025 }, (_, number) => [`f${number}`, z.string().optional()]);
    server.registerTool("wide", { inputSchema: Object.fromEntries(fields) }, () => say("wide"));
  }
  return server;
}

if (process.argv.includes("http")) {
  const [app, provider] = [express(), new DemoInMemoryAuthProvider()];
  const listener = app.listen(0, "127.0.0.1", () => {
    const url = new URL(`http://127.0.0.1:${listener.address().port}/mcp`);
    app.use(router.mcpAuthRouter({ provider, issuerUrl: new URL("/", url), resourceServerUrl: url }));
    const verifyAccessToken = async (token) =>
      token === "fixed-token"
        ? { token, scopes: [], expiresAt: Date.now() }
        : provider.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError("unknown")));
    const resourceMetadataUrl = router.getOAuthProtectedResourceMetadataUrl(url);
    const guard = requireBearerAuth({ verifier: { verifyAccessToken }, resourceMetadataUrl });
    app.post("/mcp", guard, express.json(), async (request, response) => {
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await build().connect(transport);
      await transport.handleRequest(request, response, request.body);
    });
    console.log(url.href);
  });
} else {
  note("started");
  // As many servers do, it outlives its input.
  setInterval(() => {}, 1000);
  await build().connect(new StdioServerTransport());
}
