// The component's imports, with the signatures of src/host.d.ts. link.js puts them in place.

import { randomBytes } from "node:crypto";
import process from "node:process";

import type { Need } from "../src/interceptor.js";
import type { Json } from "../src/text.js";
import { ANNOTATION, annotation } from "./annotation.js";
import { inEngine } from "./engine.js";
import { noDirectory, trap, undeclared } from "./errors.js";
import { readWithin } from "./files.js";
import type { Script } from "./http.js";
import { bytes, children, find, leaves, type Table, tokens } from "./json.js";
import type { Space } from "./state.js";

const MAX_STATE_CALLS = 1000;
const MAX_LOG = 1 << 20;

/** What one call of `configure` or `intercept` may use. */
export interface Call {
  needs: readonly Need[];
  files: string | undefined;
  tools: readonly object[];
  log: string[];
  /** Absent during `configure`. */
  step?: { context: Table; session: Space; global: Space; script: Script };
}

interface Running extends Call {
  logged: number;
  stateCalls: number;
  isAnnotated: boolean;
  fatal?: unknown;
}

let running: Running | undefined;

/** Answers the imports that `guest` calls. If one of them traps, so does this, even if it was caught. */
export function serve<T>(call: Call, guest: () => T): T {
  const own: Running = { ...call, logged: 0, stateCalls: 0, isAnnotated: false };
  running = own;
  let result: T;
  try {
    result = inEngine(guest);
  } catch (error) {
    throw own.fatal ?? error;
  } finally {
    running = undefined;
  }
  if (own.fatal) throw own.fatal;
  return result;
}

function imported<Arguments extends unknown[], Result>(
  answer: (call: Running, ...rest: Arguments) => Result,
): (...rest: Arguments) => Result {
  return (...rest) => {
    const call = running;
    if (!call) {
      throw new Error(
        "there is no Hookcell host here: a module's top level runs at build time, so move this into `configure` or `intercept`",
      );
    }
    try {
      return answer(call, ...rest);
    } catch (error) {
      // Only the error of a WIT result is the guest's to handle.
      if (!Object.hasOwn(error as object, "payload")) call.fatal ??= error;
      throw error;
    }
  };
}

function stepOf(call: Running): NonNullable<Call["step"]> {
  if (!call.step) throw trap("it used the context or its state outside `intercept`");
  return call.step;
}

function at(call: Running, pointer: string): Json | undefined {
  const [{ context }, steps] = [stepOf(call), tokens(pointer)];
  const reaches = ANNOTATION.every((key, index) => (steps[index] ?? key) === key);
  if (reaches && context.tool_call && !call.isAnnotated) {
    const tool = annotation(context, call.tools);
    if (tool !== undefined) {
      const extensions = (context.extensions ??= {}) as Table;
      extensions.hookcell = { ...(extensions.hookcell as Table), tool };
    }
    call.isAnnotated = true;
  }
  return find(context, steps);
}

export const context = {
  get: imported((call, pointer: string) => JSON.stringify(at(call, pointer)) ?? null),
  getText: imported((call, pointer: string) => {
    const value = at(call, pointer);
    return typeof value === "string" ? value : null;
  }),
  children: imported((call, pointer: string) =>
    children(at(call, pointer), pointer).map(([below]) => below),
  ),
  strings: imported((call, pointer: string) =>
    [...leaves(at(call, pointer), pointer)].filter(([, leaf]) => typeof leaf === "string"),
  ),
  replaceStrings: imported((call, changes: [string, string][]) => {
    const copy = JSON.parse(JSON.stringify({ target: stepOf(call).context.target })) as Table;
    for (const [pointer, text] of changes) {
      const steps = tokens(pointer);
      const last = steps.pop() as string;
      (find(copy, steps) as Table)[last] = text;
    }
    return { path: "$target", value: JSON.stringify(copy.target) };
  }),
};

type Scope = "session" | "global";

function space(call: Running, scope: Scope): Space {
  const step = stepOf(call);
  if (!call.needs.includes("state")) throw undeclared("state");
  if (++call.stateCalls > MAX_STATE_CALLS) {
    throw trap(`it went over its limit of ${MAX_STATE_CALLS} state calls`);
  }
  return step[scope];
}

export const state = {
  get: imported((call, scope: Scope, key: string) => space(call, scope).get(key)),
  increment: imported((call, scope: Scope, ...rest: Parameters<Space["increment"]>) =>
    space(call, scope).increment(...rest),
  ),
  compareAndSwap: imported((call, scope: Scope, ...rest: Parameters<Space["compareAndSwap"]>) =>
    space(call, scope).compareAndSwap(...rest),
  ),
};

export const files = {
  read: imported((call, path: string) => {
    if (!call.needs.includes("files")) throw undeclared("files");
    if (call.files === undefined) throw noDirectory();
    return readWithin(call.files, path);
  }),
};

export const send = imported((call, ...request: Parameters<Script["answer"]>) => {
  if (!call.step) throw trap("it called a service outside `intercept`");
  return call.step.script.answer(...request);
});

const keepLine = imported((call, message: string) => {
  call.logged += Math.max(1, bytes(message));
  if (call.logged > MAX_LOG) throw trap(`it went over its limit of ${MAX_LOG} bytes on logging`);
  call.log.push(message);
});

export const random = {
  getRandomBytes: (length: bigint): Uint8Array => Uint8Array.from(randomBytes(Number(length))),
};

export const log = {
  write(message: string): void {
    // A test may also call a function that logs by itself.
    if (running) keepLine(message);
    process.stderr.write(`${message}\n`);
  },
};
