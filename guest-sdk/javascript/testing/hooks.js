// Node's module hooks, which hand out what link.js has prepared.

/** @type {import("./link.js").Modules} */
let modules;

/** @type {(linked: import("./link.js").Modules) => void} */
export function initialize(linked) {
  modules = linked;
}

/** @type {import("node:module").ResolveHook} */
export function resolve(specifier, context, next) {
  const url = modules.imports.get(context.parentURL ?? "")?.get(specifier);
  // No attributes, since a JSON file has become a module.
  return url ? { url, importAttributes: {}, shortCircuit: true } : next(specifier, context);
}

/** @type {import("node:module").LoadHook} */
export function load(url, context, next) {
  const source = modules.sources.get(url);
  if (source === undefined) return next(url, context);
  return { format: "module", source, shortCircuit: true };
}
