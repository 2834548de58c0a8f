// Runs each `js` block of the README, and compares its output with the `text` block after it.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ScriptedModel } from "./scripted-model.mjs";
import { PACKAGE, runScript, scratch } from "./support.mjs";

const readme = readFileSync(join(PACKAGE, "README.md"), "utf8");
const examples = [...readme.matchAll(/```js\n([^]*?)```\n+```text\n([^]*?)```/g)];
const directory = scratch();
writeFileSync(join(directory, "pii.toml"), /```toml\n([^]*?)```/.exec(readme)[1]);
const model = await ScriptedModel.start();

test("every example shows its output", () => {
  assert.equal(examples.length, readme.split("```js\n").length - 1);
});

for (const [index, [, source, output]] of examples.entries()) {
  test(`example ${index + 1}`, async () => {
    // The command is text for the guard to judge. The example's tool runs nothing.
    const call = { name: "bash", args: { command: "git reset --hard" } };
    model.script([{ calls: [call] }, { text: "That would discard your changes, so I stopped." }]);
    const provider = `
      import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
      globalThis.AI_SDK_DEFAULT_PROVIDER = createOpenAICompatible({ name: "scripted", baseURL: "${model.url}" });`;
    const prelude = `process.chdir(${JSON.stringify(directory)});${source.includes('from "ai"') ? provider : ""}`;
    assert.equal(await runScript(prelude + source), output);
  });
}
