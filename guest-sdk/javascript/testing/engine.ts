// Makes Node's globals look like the sandbox's for the length of a call.

import { promiseHooks } from "node:v8";

import { forbidPromises } from "../src/engine.js";
import { log } from "../src/log.js";

interface V8Error {
  captureStackTrace(error: Error, below: unknown): void;
}

/** The globals that a plugin has. */
const IN_THE_SANDBOX = `
  AggregateError Array ArrayBuffer AsyncDisposableStack atob BigInt BigInt64Array BigUint64Array
  Boolean btoa console DataView Date decodeURI decodeURIComponent DisposableStack DOMException
  encodeURI encodeURIComponent Error escape eval EvalError FinalizationRegistry Float16Array
  Float32Array Float64Array Function globalThis Infinity Int16Array Int32Array Int8Array isFinite
  isNaN Iterator JSON Map Math NaN Number Object parseFloat parseInt performance Promise Proxy
  queueMicrotask RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer String
  SuppressedError Symbol SyntaxError TextDecoder TextEncoder TypeError Uint16Array Uint32Array
  Uint8Array Uint8ClampedArray undefined unescape URIError URL URLSearchParams WeakMap WeakRef
  WeakSet`.split(/\s+/);

/** These stay, since one look at any of them makes Node load its whole HTTP client. */
const OF_FETCH = /^(Headers|Request|Response|FormData|WebSocket|EventSource|(Message|Close|Error)Event)$/;

const NODE_ONLY = Object.getOwnPropertyNames(globalThis).filter(
  (name) => !IN_THE_SANDBOX.includes(name) && !OF_FETCH.test(name),
);

/** All that a call changes, here or in the SDK's `configure`. */
const CHANGED: [owner: object, key: string][] = [
  ...[...NODE_ONLY, "console", "Promise", "queueMicrotask"].map((name): [object, string] => [
    globalThis,
    name,
  ]),
  [Promise.prototype, "then"],
  [Math, "random"],
];

/** Runs `guest` with no `process`, `fetch`, timer or promise, and with `console` as the debug log. */
export function inEngine<T>(guest: () => T): T {
  const saved = CHANGED.map(([owner, key]) => Object.getOwnPropertyDescriptor(owner, key));
  let refusal: Error | undefined;
  // A build makes the author's own `async` functions throw. Here they can only be seen to start.
  const stopWatching = promiseHooks.onInit(function onPromise(): void {
    const error = new Error("promises never settle in a plugin: remove `async` and `await`");
    (Error as unknown as V8Error).captureStackTrace(error, onPromise);
    const maker = error.stack?.split("\n").find((line) => /^ +at (?!.*\bnode:).*:\d+/.test(line));
    if (maker && !maker.includes("node_modules")) refusal ??= error;
  });
  try {
    for (const name of NODE_ONLY) Reflect.deleteProperty(globalThis, name);
    Object.assign(globalThis, { console: { log, info: log, debug: log, warn: log, error: log } });
    forbidPromises();
    const result = guest();
    if (refusal) throw refusal;
    return result;
  } catch (error) {
    throw refusal ?? error;
  } finally {
    stopWatching();
    CHANGED.forEach(([owner, key], index) => {
      if (saved[index]) Object.defineProperty(owner, key, saved[index]);
    });
  }
}
