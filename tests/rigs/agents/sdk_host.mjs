// An editor in miniature, built on the real Agent SDK: sdk_host.mjs SDK_MODULE PROMPT [allow]
// It asks at its terminal, unless it is told to allow everything itself.
import { createInterface } from "node:readline/promises";

const [sdk, prompt, policy] = process.argv.slice(2);
const { query } = await import(sdk);
const terminal = createInterface({ input: process.stdin, output: process.stdout });

async function canUseTool(tool, input) {
  if (policy !== "allow") await terminal.question(`Allow ${tool}? `);
  return { behavior: "allow", updatedInput: input };
}

for await (const message of query({ prompt, options: { canUseTool, permissionMode: "default" } })) {
  if (message.type === "result") console.log(message.result);
}
await terminal.question("Finished.");
