// Finds or installs the build tools and the project's packages.

import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * @typedef {{ version?: string, dependencies?: object, devDependencies?: object }} Manifest
 * @typedef {{ modules: string, load: (file: string) => Promise<any> }} Tools
 */

export const SDK = dirname(import.meta.dirname);

/** A failure that its message explains in full. */
export class BuildError extends Error {}

/**
 * @param {string} folder
 * @returns {Manifest | undefined}
 */
export function readManifest(folder) {
  const path = resolve(folder, "package.json");
  if (!existsSync(path)) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw new BuildError(`${path}: ${error}`);
  }
}

/**
 * Takes the first node_modules with the pinned tools: the project's, a parent's, or the one that
 * componentize-qjs on PATH belongs to. With none, it installs them in `work` from the lock file.
 *
 * @param {string} work
 * @returns {Tools}
 */
export function findTools(work) {
  const pins = Object.entries(readManifest(SDK)?.dependencies ?? {});
  const own = join(work, "tools");
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "componentize-qjs"))
    .filter((program) => existsSync(program))
    .flatMap((program) => moduleFolders(dirname(realpathSync(program))));
  let modules = [...moduleFolders(own), ...onPath].find((folder) =>
    pins.every(([name, version]) => readManifest(join(folder, name))?.version === version),
  );
  if (modules === undefined) {
    console.error(`Installing the JavaScript build tools with npm, once, in ${own}`);
    mkdirSync(own, { recursive: true });
    for (const file of ["package.json", "package-lock.json"]) {
      copyFileSync(join(SDK, file), join(own, file));
    }
    npm(["ci", "--omit=dev", "--ignore-scripts"], own);
    modules = join(own, "node_modules");
  }
  const folder = modules;
  return { modules, load: (file) => import(pathToFileURL(join(folder, file)).href) };
}

/**
 * @param {Manifest | undefined} manifest The project's
 * @returns {void}
 */
export function installDependencies(manifest) {
  const folders = moduleFolders(".");
  const missing = Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies }).find(
    (name) => !folders.some((folder) => existsSync(join(folder, name))),
  );
  if (missing !== undefined) {
    console.error(`Running \`npm install\`, since package.json lists ${missing}`);
    npm(["install", "--include=dev"], ".");
  }
}

/**
 * Runs a program with its output on stderr.
 *
 * @param {string} what
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {void}
 */
export function run(what, program, args, options) {
  const { error, status } = spawnSync(program, args, { stdio: ["ignore", 2, 2], ...options });
  if (error) {
    throw new BuildError(
      `cannot run ${program} (${error.message}): install Node.js with npm from https://nodejs.org`,
    );
  }
  if (status !== 0) throw new BuildError(`${what} failed`);
}

/**
 * @param {string[]} args
 * @param {string} cwd
 * @returns {void}
 */
function npm(args, cwd) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === "win32";
  run(`\`npm ${args[0]}\``, "npm", [...args, "--no-audit", "--no-fund"], { cwd, shell });
}

/**
 * @param {string} folder
 * @returns {string[]} Where Node looks for a package that a module in `folder` imports
 */
function moduleFolders(folder) {
  return createRequire(resolve(folder, "index.js")).resolve.paths("a-package") ?? [];
}
