// What `hookcell build` runs, in the project: node sdk/build/main.js ENTRY NAME OUTPUT WORK_DIR

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { bundle } from "./bundle.js";
import { BuildError, findTools, installDependencies, readManifest, run, SDK } from "./tools.js";
import { writeWorld } from "./world.js";

/**
 * @param {string} entry The plugin's module
 * @param {string} name
 * @param {string} output
 * @param {string} work A folder for intermediates
 * @returns {Promise<void>}
 */
async function build(entry, name, output, work) {
  mkdirSync(work, { recursive: true });
  const manifest = readManifest(".");
  const tools = findTools(work);
  installDependencies(manifest);
  if (entry.endsWith(".ts")) {
    const tsc = join(tools.modules, "typescript/bin/tsc");
    run("the type check", process.execPath, [tsc, "--project", "tsconfig.json", "--noEmit"]);
  }

  const { code, inSources } = await bundle(tools, entry, name, manifest?.version ?? "0.1.0");
  // The engine's snapshot differs each time. Keeping the last one keeps the plugin's digest.
  const stamp = join(work, "component.stamp");
  const isBuilt = existsSync(stamp) && existsSync(output);
  if (isBuilt && readFileSync(stamp, "utf8") === fingerprint(code, readFileSync(output))) return;

  const jsPath = join(work, "bundle.js");
  writeFileSync(jsPath, code);
  /** @type {typeof import("componentize-qjs")} */
  const { componentize } = await tools.load("componentize-qjs/index.js");
  const options = { witPath: writeWorld(code, work), jsSource: code, jsPath, moduleRoot: work };
  const { component } = await componentize({ ...options, sync: true }).catch((error) => {
    const problem = error.message.replace(/^.*module evaluation: /, "");
    throw new BuildError(`the plugin's top-level code failed: ${inSources(problem).trimEnd()}`);
  });
  writeFileSync(output, component);
  writeFileSync(stamp, fingerprint(code, component));
}

/**
 * @param {string} code The bundle
 * @param {Uint8Array} component What was made of it
 * @returns {string} A digest of both, and of the tools' versions and the WIT that went into it
 */
function fingerprint(code, component) {
  const wit = readdirSync(join(SDK, "wit"), { recursive: true, encoding: "utf8" });
  const files = wit.filter((file) => file.endsWith(".wit")).map((file) => join("wit", file));
  const hash = createHash("sha256").update(code).update(component);
  for (const file of ["package.json", "build/main.js", "http.wit", ...files.sort()]) {
    hash.update(readFileSync(join(SDK, file)));
  }
  return hash.digest("hex");
}

const [entry, name, output, work] = process.argv.slice(2);
try {
  await build(entry, name, output, resolve(work));
} catch (error) {
  console.error(error instanceof BuildError ? error.message : error);
  process.exitCode = 1;
}
