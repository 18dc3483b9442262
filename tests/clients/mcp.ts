// Lists and calls each tool with the official SDK, in the project that `tests/it/clients.rs` has made.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

/** For each tool, its arguments and what its answer holds. */
const CALLS: Record<string, [Record<string, unknown>, RegExp]> = {
  check: [{ path: "main.bicep" }, /no errors/],
  plan: [{ path: "main.bicepparam", location: "westus", bodies: true }, /shop[^]*westus/],
  format: [{ path: "main.bicep" }, /^param name string\n/],
  schema: [{ name: "Microsoft.KeyVault/vaults", property: "properties.sku" }, /'premium'/],
  values: [{ list: "role", search: "key vault secrets user" }, /4633458b-17de-408a-b874-0445c86b69e6/],
  decompile: [{ path: "old.json" }, /param size int/],
};

const client = new Client({ name: "test", version: "1" });
const env = process.env as Record<string, string>;
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"], env }));
try {
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map((tool): string => tool.name),
    Object.keys(CALLS),
  );
  for (const [name, [input, expected]] of Object.entries(CALLS)) {
    const result = CallToolResultSchema.parse(await client.callTool({ name, arguments: input }));
    const text: string = result.content.map((block): string => (block.type === "text" ? block.text : "")).join("");
    assert.ok(!result.isError, text);
    assert.match(text, expected);
  }
} finally {
  await client.close();
}
