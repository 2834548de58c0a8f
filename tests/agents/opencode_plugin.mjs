// Calls the hooks of an installed plugin as OpenCode does.
//
//     node opencode_plugin.mjs PLUGIN < calls.json
//
// Each call is `{hook, input, output}`. For each, it prints `{output, error}`: the output as the
// plugin left it, and what it threw. The session `child` is a subagent of `parent`.

import { readFileSync } from "node:fs";
import process from "node:process";

const client = {
  session: {
    get: async ({ path }) => ({ data: { parentID: { child: "parent" }[path.id] } }),
  },
  tui: { showToast: async () => {} },
};

// Node would take a `.js` file outside a package for CommonJS.
const source = readFileSync(process.argv[2]).toString("base64");
const [plugin] = Object.values(await import(`data:text/javascript;base64,${source}`));
const hooks = await plugin({ client, directory: process.cwd() });

const results = [];
for (const { hook, input, output } of JSON.parse(readFileSync(0, "utf8"))) {
  // OpenCode reads its own references afterwards, and not the members of `output`.
  const held = "args" in output || "parts" in output ? { ...output } : output;
  const error = await hooks[hook](input, output).catch((error) => error.message);
  results.push({ output: held, error });
}
console.log(JSON.stringify(results));
