// Drives the everything server with the official TypeScript client, in each 2025 revision, and
// prints all that came back as JSON. Usage: client.cjs (COMMAND... | URL)
const process = require("node:process");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { CreateMessageRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

const [command, ...args] = process.argv.slice(2);
const patience = { timeout: 300_000 };

// The client has no setting for the revision that it offers.
function offering(protocolVersion) {
  const transport = command.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args, env: process.env });
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (message.method === "initialize") message.params.protocolVersion = protocolVersion;
    return send(message, options);
  };
  return transport;
}

async function tour(version) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    role: "assistant",
    model: "mock",
    content: { type: "text", text: "a sampled answer" },
  }));
  await client.connect(offering(version), patience);
  const call = (name, values) => client.callTool({ name, arguments: values }, undefined, patience);
  const results = [
    client.getInstructions(),
    await call("echo", { message: "é 😀" }),
    await client.listTools({}, patience),
    await call("trigger-sampling-request", { prompt: "hello" }),
    await call("get-structured-content", { location: "Chicago" }),
    await client.readResource({ uri: "demo://absent" }, patience).catch(String),
  ];
  await client.close();
  return [version, results];
}

Promise.all(["2025-03-26", "2025-06-18", "2025-11-25"].map(tour)).then((reports) => {
  console.log(JSON.stringify(Object.fromEntries(reports)));
});
