// Lets Node run a plugin's tests: node --import ./sdk/testing/register.js --test FILE

import { realpathSync } from "node:fs";
import nodeModule from "node:module";
import process from "node:process";

import { BuildError } from "../build/tools.js";
import * as hooks from "./hooks.js";
import { link } from "./link.js";

// With `--test`, this is the runner, which starts a process for each file.
if (process.argv[1] && !process.execArgv.includes("--test")) {
  const modules = await link(realpathSync(process.argv[1])).catch((error) => {
    if (!(error instanceof BuildError)) throw error;
    console.error(error.message);
    process.exit(1);
  });
  process.setSourceMapsEnabled(true);
  // Node 20 has only `register`, which later versions deprecate.
  const { registerHooks } = /** @type {{ registerHooks?: (hooks: object) => void }} */ (nodeModule);
  if (registerHooks) {
    hooks.initialize(modules);
    registerHooks({ resolve: hooks.resolve, load: hooks.load });
  } else {
    nodeModule.register("./hooks.js", import.meta.url, { data: modules });
  }
}
