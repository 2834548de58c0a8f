// Makes one module of the plugin, its imports and the SDK.

import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { basename, join, relative, sep } from "node:path";

import { Importers } from "./imports.js";
import { BuildError, SDK } from "./tools.js";

/** @typedef {{ files: string[], lines: ([number, number] | null)[] }} SourceLines */

/**
 * @param {import("./tools.js").Tools} tools
 * @param {string} entry
 * @param {string} name
 * @param {string} version
 * @returns {Promise<{ code: string, inSources: (text: string) => string }>}
 */
export async function bundle(tools, entry, name, version) {
  /** @type {typeof import("esbuild")} */
  const esbuild = await tools.load("esbuild/lib/main.js");
  const quote = JSON.stringify;
  const importers = new Importers();
  /** @type {(messages: import("esbuild").Message[], kind: "warning" | "error") => Promise<void>} */
  const print = async (messages, kind) => {
    const texts = await esbuild.formatMessages(messages, { kind, color: process.stderr.isTTY });
    // esbuild's own advice on Node's modules is to build for Node.js, which cannot work here.
    const better = messages.map((message) => kind === "error" && importers.explain(message));
    for (const text of new Set(texts.map((text, at) => better[at] || text))) console.error(text);
  };
  /** @type {(web: string[], showWarnings: boolean) => Promise<string[]>} */
  const link = async (web, showWarnings) => {
    const contents = `
      ${web.map((file) => `import ${quote(`./sdk/src/web/${file}`)};`).join("")}
      import { component } from "./sdk/src/component.ts";
      import plugin from ${quote(`./${entry}`)};
      export const { configure, intercept } = component(plugin, ${quote(name)}, ${quote(version)});`;
    const { outputFiles, warnings } = await esbuild
      .build({
        stdin: { contents, resolveDir: ".", sourcefile: "hookcell" },
        alias: { hookcell: join(SDK, "src/index.ts"), "hookcell/http": join(SDK, "src/http.ts") },
        external: ["hookcell:*", "wasi:*"],
        nodePaths: [tools.modules],
        bundle: true,
        format: "esm",
        target: "es2024",
        // As for a web worker: packages give their builds that do without Node's modules.
        platform: "browser",
        plugins: [importers.watcher(), bareEngineCodecs(tools.modules), visibleAsync(esbuild)],
        outfile: "bundle.js",
        sourcemap: "external",
        sourcesContent: false,
        write: false,
        logLevel: "silent",
      })
      .catch(async (error) => {
        if (!error.errors) throw error;
        await print(error.errors, "error");
        throw new BuildError("bundling failed");
      });
    if (showWarnings) await print(warnings, "warning");
    return outputFiles.map((file) => file.text);
  };

  let [map, code] = await link(["base.js"], true);
  if (/\bURL(SearchParams)?\b/.test(code)) [map, code] = await link(["base.js", "url.js"], false);
  const table = sourceLines(code, map);
  // esbuild names each module in the bundle, by a path that tells of this machine.
  for (const path of JSON.parse(map).sources) code = code.replaceAll(path, () => shortName(path));
  const lookup = `function hookcellSourceLines() { return JSON.parse(${quote(quote(table))}); }\n`;
  return {
    code: code + lookup,
    inSources: (text) =>
      text.replace(/[^\s(]*bundle\.js:(\d+):\d+/g, (position, line) => {
        const source = table.lines[line - 1];
        return source ? `${table.files[source[0]]}:${source[1]}` : position;
      }),
  };
}

/**
 * The package that gives us `TextDecoder` has a browser build that calls the browser's. This takes
 * its files by their plain names, which are the build for bare engines.
 *
 * @param {string} modules
 * @returns {import("esbuild").Plugin}
 */
function bareEngineCodecs(modules) {
  return {
    name: "bare-engine-codecs",
    setup(build) {
      build.onResolve({ filter: /^@exodus\/bytes\/|^\./ }, ({ path, importer, resolveDir }) => {
        if (!path.startsWith(".")) return { path: join(modules, path) };
        const inside = importer.includes(join("@exodus", "bytes", sep));
        return inside ? { path: join(resolveDir, path) } : undefined;
      });
    },
  };
}

/**
 * Compiles the author's `async` functions to `new Promise`, which src/engine.ts can refuse. Packages
 * stay as they are, since some look into the engine's own async functions when they load.
 *
 * @param {typeof import("esbuild")} esbuild
 * @returns {import("esbuild").Plugin}
 */
function visibleAsync(esbuild) {
  return {
    name: "visible-async",
    setup(build) {
      build.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
        if (path.includes("node_modules") || path.startsWith(SDK + sep)) return undefined;
        const source = readFileSync(path, "utf8");
        if (!source.includes("async")) return undefined;
        const { code } = await esbuild.transform(source, {
          loader: path.endsWith("ts") ? "ts" : "js",
          supported: { "async-await": false },
          sourcefile: basename(path),
          sourcemap: "inline",
        });
        return { contents: code };
      });
    },
  };
}

/**
 * Where each line of the bundle came from. esbuild writes one statement to a line, so this is
 * enough for a stack trace, and the guest needs no source-map parser.
 *
 * @param {string} code
 * @param {string} json The source map
 * @returns {SourceLines}
 */
function sourceLines(code, json) {
  const map = new SourceMap(JSON.parse(json));
  const { sources } = map.payload;
  return {
    files: sources.map(shortName),
    lines: code.split("\n").map((text, line) => {
      const entry = map.findEntry(line, text.length);
      if (!("originalSource" in entry) || entry.generatedLine !== line) return null;
      return [sources.indexOf(entry.originalSource), entry.originalLine + 1];
    }),
  };
}

/**
 * @param {string} path
 * @returns {string} The same wherever the tools and the SDK lie
 */
function shortName(path) {
  const sdk = `${relative(".", SDK).replaceAll(sep, "/")}/`;
  if (path.includes("node_modules/")) return path.slice(path.lastIndexOf("node_modules/"));
  return path.startsWith(sdk) ? `sdk/${path.slice(sdk.length)}` : path;
}
