/// <reference path="./globals.d.ts" />
/// <reference path="./host.d.ts" />

/** The API that a plugin imports as `hookcell`. */

export type { Context, Point } from "./context.js";
export { FileError, readFile, readTextFile } from "./files.js";
export { defineInterceptor, type Interceptor, type Need } from "./interceptor.js";
export { log } from "./log.js";
export { randomBytes } from "./random.js";
export type { Settings } from "./settings.js";
export type { State } from "./state.js";
export type { Json } from "./text.js";
export { type Evidence, Verdict } from "./verdict.js";
