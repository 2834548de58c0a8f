// Prepares a test's modules for Node, so that each import leads where it does in `hookcell build`.
//
// The author's files stay modules of their own, for debuggers and coverage. Packages and the SDK are
// bundled, from their browser builds, into a `node_modules`, which those tools pass over.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, join, relative, resolve, sep } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";

import { BuildError, findTools, readManifest, SDK } from "../build/tools.js";

/**
 * @typedef {object} Modules
 * @property {Map<string, Map<string, string>>} imports By the importer's URL and the specifier, a URL
 * @property {Map<string, string>} sources By URL
 *
 * @typedef {typeof import("esbuild")} Esbuild
 * @typedef {Map<string, Map<string, string>>} Graph By an own file's path and a specifier, a path
 */

const ENGINE = join(SDK, "testing/engine.ts");
const SDK_MODULES = new Map([
  ["hookcell", join(SDK, "src/index.ts")],
  ["hookcell/http", join(SDK, "src/http.ts")],
  ["hookcell/testing", join(SDK, "testing/index.ts")],
]);

/** @satisfies {import("esbuild").BuildOptions} */
const OPTIONS = {
  format: "esm",
  platform: "browser",
  target: `node${process.versions.node}`,
  logLevel: "error",
};

const urlOf = (/** @type {string} */ path) => pathToFileURL(path).href;
const idOf = (/** @type {string} */ path) =>
  `${basename(path)}-${createHash("sha256").update(path).digest("hex").slice(0, 8)}`;

/**
 * @param {string} test The real path of the file that Node was given
 * @returns {Promise<Modules>}
 */
export async function link(test) {
  const work = resolve(".build");
  mkdirSync(work, { recursive: true });
  writeFileSync(join(work, ".gitignore"), "*\n");
  const manifest = readManifest(".");
  /** @type {Esbuild} */
  const esbuild = await toolsIn(work).load("esbuild/lib/main.js");
  try {
    const graph = await ownFiles(esbuild, test, Object.keys(manifest?.devDependencies ?? {}));
    const imported = [...graph.values()].flatMap((imports) => [...imports.values()]);
    const others = new Set(imported.filter((path) => !graph.has(path)));
    const bundled = await bundle(esbuild, [...others], join(work, "node_modules", idOf(test)));
    /** @type {Modules} */
    const modules = { imports: new Map(), sources: new Map() };
    for (const [file, imports] of graph) {
      const urls = new Map();
      for (const [specifier, path] of imports) urls.set(specifier, urlOf(bundled.get(path) ?? path));
      modules.imports.set(urlOf(file), urls);
      modules.sources.set(urlOf(file), await javascriptOf(esbuild, file));
    }
    return modules;
  } catch (error) {
    const isReported = Object.hasOwn(Object(error), "errors");
    throw isReported ? new BuildError(`${relative(".", test)} cannot be loaded`) : error;
  } finally {
    await esbuild.stop();
  }
}

/**
 * Test files start side by side. So on the first run each installs the tools apart, and one copy stays.
 *
 * @param {string} work
 * @returns {import("../build/tools.js").Tools}
 */
function toolsIn(work) {
  if (existsSync(join(work, "tools"))) return findTools(work);
  const apart = join(work, `install-${process.pid}`);
  try {
    const tools = findTools(apart);
    if (!tools.modules.startsWith(apart)) return tools;
    renameSync(join(apart, "tools"), join(work, "tools"));
  } catch (error) {
    if (!existsSync(join(work, "tools"))) throw error;
  } finally {
    rmSync(apart, { recursive: true, force: true });
  }
  return findTools(work);
}

/**
 * Follows the test's imports as far as the author's own ES modules go.
 *
 * @param {Esbuild} esbuild
 * @param {string} test
 * @param {string[]} forNode Packages that only the tests use, which Node loads as it always does
 * @returns {Promise<Graph>}
 */
async function ownFiles(esbuild, test, forNode) {
  /** @type {Graph} */
  const graph = new Map();
  /** @type {(build: import("esbuild").PluginBuild) => void} */
  const setup = (build) =>
    build.onResolve({ filter: /^/ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
      if (pluginData || kind === "entry-point") return undefined;
      // The host's npm package is also named `hookcell`, and must not take the SDK's place.
      const isForNode = forNode.some((name) => `${path}/`.startsWith(`${name}/`));
      if (isForNode && !SDK_MODULES.has(path)) return { external: true };
      const options = { importer, resolveDir, kind, pluginData: "inner" };
      const found = SDK_MODULES.get(path) ?? (await build.resolve(path, options)).path;
      if (!found) return isBuiltin(path) ? { external: true } : undefined;
      graph.set(importer, (graph.get(importer) ?? new Map()).set(path, found));
      const isOwn = !SDK_MODULES.has(path) && !found.split(sep).includes("node_modules");
      return { path: found, external: !(isOwn && /\.m?[jt]s$/.test(found)) };
    });
  const { metafile } = await esbuild.build({
    ...OPTIONS,
    entryPoints: [test],
    bundle: true,
    plugins: [{ name: "own-files", setup }],
    metafile: true,
    write: false,
  });
  const own = Object.entries(metafile.inputs).filter(([, { format }]) => format !== "cjs");
  return new Map(own.map(([file]) => [resolve(file), graph.get(resolve(file)) ?? new Map()]));
}

/**
 * Bundles each file into a module. What several of them import, they share.
 *
 * @param {Esbuild} esbuild
 * @param {string[]} files
 * @param {string} outdir
 * @returns {Promise<Map<string, string>>} Each file's module
 */
async function bundle(esbuild, files, outdir) {
  rmSync(outdir, { recursive: true, force: true });
  const { metafile } = await esbuild.build({
    ...OPTIONS,
    entryPoints: [ENGINE, ...files].map((file) => ({ in: file, out: idOf(file) })),
    bundle: true,
    splitting: true,
    plugins: [standIns()],
    // What build/bundle.js appends. Node's stacks name the sources already.
    banner: { js: "const hookcellSourceLines = () => ({ files: [], lines: [] });" },
    outdir,
    outExtension: { ".js": ".mjs" },
    metafile: true,
  });
  const moduleOf = (/** @type {string} */ file) => join(outdir, `${idOf(file)}.mjs`);
  // Before any package runs, to tell Node's globals from those that a package adds.
  await import(urlOf(moduleOf(ENGINE)));

  const modules = new Map(files.map((file) => [file, moduleOf(file)]));
  for (const [file, module] of modules) {
    const format = metafile.inputs[relative(".", file)]?.format;
    if (format === "cjs") modules.set(file, await withNamedExports(module));
  }
  return modules;
}

/**
 * A bundle can import any member of a CommonJS module by name. Node needs the names beforehand.
 *
 * @param {string} module Its default export is `module.exports`
 * @returns {Promise<string>} One that also exports each member
 */
async function withNamedExports(module) {
  const quote = JSON.stringify;
  const { default: exports } = await import(urlOf(module));
  const names = Object.getOwnPropertyNames(Object(exports)).filter((name) => name !== "default");
  const lines = names.map(
    (name, index) => `const _${index} = all[${quote(name)}]; export { _${index} as ${quote(name)} };`,
  );
  const path = module.replace(/mjs$/, "named.mjs");
  const head = `import all from ${quote(urlOf(module))}; export default all;`;
  writeFileSync(path, [head, ...lines].join("\n"));
  return path;
}

/**
 * Puts the stand-in in the place of the component's imports.
 *
 * @returns {import("esbuild").Plugin}
 */
function standIns() {
  return {
    name: "stand-ins",
    setup(build) {
      build.onResolve({ filter: /^node:/ }, ({ importer }) =>
        importer.startsWith(SDK + sep) ? { external: true } : undefined,
      );
      build.onResolve({ filter: /^hookcell(\/http)?$/ }, ({ path }) => ({ path: SDK_MODULES.get(path) }));
      build.onResolve({ filter: /\/http-wasi\.js$/ }, () => ({ path: join(SDK, "testing/http-wasi.ts") }));
      build.onResolve({ filter: /^(hookcell:|wasi:random\/)/ }, ({ path }) => ({ path, namespace: "host" }));
      build.onLoad({ filter: /^/, namespace: "host" }, ({ path }) => ({
        contents: `export { ${path.split(/[/@]/)[1]} as default } from "./imports.ts";`,
        resolveDir: join(SDK, "testing"),
      }));
    },
  };
}

/**
 * @param {Esbuild} esbuild
 * @param {string} file
 * @returns {Promise<string>} JavaScript as it is written, or TypeScript compiled with a source map
 */
async function javascriptOf(esbuild, file) {
  if (!file.endsWith("ts")) return readFileSync(file, "utf8");
  const { outputFiles } = await esbuild.build({
    ...OPTIONS,
    // Exports stay where they are written, or coverage would take the lines after them for unused.
    format: undefined,
    entryPoints: [file],
    outfile: `${file}.js`,
    sourcemap: "inline",
    write: false,
  });
  return outputFiles[0].text;
}
