// An official MCP client: lists the tools, makes the calls that it is given, and prints it all.

const { isModern, url, command, token, calls } = JSON.parse(process.argv[1]);
const modules = isModern
  ? ["client", "client/stdio"]
  : ["index", "stdio", "streamableHttp"].map((name) => `sdk/client/${name}.js`);
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
const headers = token ? { authorization: `Bearer ${token}` } : {};
await client.connect(
  url
    ? new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
    : new sdk.StdioClientTransport({ command, args: ["mcp"], env: { ...process.env, NOTES_TOKEN: token } }),
);
// From here on the client checks each result against its tool's output schema.
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of calls) results.push(await client.callTool({ name, arguments: args }));
console.log(JSON.stringify({ tools: tools.map(({ name }) => name), results }));
await client.close();
