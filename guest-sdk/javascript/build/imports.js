// Explains an import that cannot work in the sandbox, at the author's own line that leads to it.

import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { relative, resolve, sep } from "node:path";

/** The folder and the name of the innermost package in a path. */
const PACKAGE = /^.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;

export class Importers {
  /**
   * Who first imported each package, by the package's name.
   *
   * @type {Map<string, { importer: string, path: string }>}
   */
  #first = new Map();

  /** @returns {import("esbuild").Plugin} Watches imports, and resolves none */
  watcher() {
    return {
      name: "importers",
      setup: (build) => {
        build.onResolve({ filter: /^[^./]/ }, ({ path, importer }) => {
          const name = path.split("/", path.startsWith("@") ? 2 : 1).join("/");
          if (!this.#first.has(name)) this.#first.set(name, { importer, path });
          return undefined;
        });
      },
    };
  }

  /**
   * @param {import("esbuild").Message} error
   * @returns {string | undefined} Nothing if it is about neither native code nor Node's modules
   */
  explain({ text, location }) {
    const wanted = /^Could not resolve "(.+)"/.exec(text)?.[1] ?? "";
    const isAddon = wanted.endsWith(".node") || text.includes('".node" files');
    if (!location || !(isAddon || isBuiltin(wanted))) return undefined;

    const { place, packages } = this.#trace(resolve(location.file), location.line);
    const native = packages.find(({ folder }) => hasNativeCode(folder));
    if (native || isAddon) {
      const name = native?.name ?? packages[0]?.name;
      const what = name === undefined ? "is" : `needs \`${name}\`, which has`;
      return `${place}: this import ${what} native code. Only JavaScript runs in the sandbox: use a package that has none`;
    }
    const cure = packages[0]
      ? `\`${packages[0].name}\` imports it: use a package that also runs in browsers`
      : "Read the call from `context`, and granted files with `files`";
    return `${place}: \`${wanted}\` is built into Node.js, and the sandbox does not have it. ${cure}`;
  }

  /**
   * Follows imports back from a file to the author's own.
   *
   * @param {string} file
   * @param {number} line
   * @returns {{ place: string, packages: { name: string, folder: string }[] }} The innermost first
   */
  #trace(file, line) {
    /** @type {{ name: string, folder: string }[]} */
    const packages = [];
    for (let found; (found = PACKAGE.exec(file)); ) {
      const name = found[1].replace(sep, "/");
      const first = this.#first.get(name);
      const isCycle = packages.some((known) => known.name === name);
      packages.push({ name, folder: found[0] });
      if (!first || isCycle) break;
      file = first.importer;
      const quoted = ['"', "'", "`"].map((quote) => quote + first.path + quote);
      const lines = readFileSync(file, "utf8").split("\n");
      line = 1 + lines.findIndex((text) => quoted.some((path) => text.includes(path)));
    }
    return { place: `${relative(".", file)}:${line}`, packages };
  }
}

/**
 * @param {string} folder A package's
 * @returns {boolean}
 */
function hasNativeCode(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  if (files.some((file) => file.endsWith(".node") || file === "binding.gyp")) return true;
  // Others keep theirs in one optional package for each platform.
  const manifest = files.includes("package.json") && readFileSync(resolve(folder, "package.json"), "utf8");
  return manifest !== false && /"[^"]+[-/]linux-x64(-gnu)?"\s*:/.test(manifest);
}
