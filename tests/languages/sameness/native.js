// Runs check.py's cases, from stdin, in the test context, and prints the results.

import process from "node:process";
import { text } from "node:stream/consumers";

import * as testing from "hookcell/testing";

import plugin from "./index";

const STEPS = {
  startup: testing.agentStartup,
  input: testing.userInput,
  messages: testing.modelCall,
  response: testing.modelResponse,
  output: testing.agentOutput,
  shutdown: testing.agentShutdown,
};

function stepOf(keys) {
  const { tool, args, result, is_error: isError } = keys;
  if (result !== undefined) return testing.toolResult(tool, result, { args, isError });
  if (tool !== undefined) return testing.toolCall(tool, args);
  const [[key, value]] = Object.entries(keys);
  return STEPS[key](value);
}

// Some cases start an `async` function, which fails the call. Node still runs the rest of it.
process.on("unhandledRejection", () => {});

const { cases, settings, options } = JSON.parse(await text(process.stdin), (_, value) =>
  value?.bigint ? BigInt(value.bigint) : value,
);
const guards = new Map();
const results = cases.map(({ step, session, extensions, http, wait_ms }) => {
  const guard = (session && guards.get(session)) ?? testing.load(plugin, settings, options);
  guards.set(session, guard);
  try {
    return guard.run(stepOf(step), { session: session ?? undefined, extensions, http });
  } catch (error) {
    return { failure: error.reason ?? "host_error:interceptor_failed", error: String(error) };
  } finally {
    guard.advance(wait_ms);
  }
});
console.log(
  JSON.stringify(results, (_, value) => (typeof value === "bigint" ? { bigint: `${value}` } : value)),
);
