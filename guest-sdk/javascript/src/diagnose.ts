// Names the author's own line where the host ends a call, and so no exception carries a stack.

import { log, show } from "./log.js";

/** `hookcell test` runs a case that timed out again in this session, and shows the last such line. */
export const TRACE_SESSION = "hookcell-trace";
const TRACE_PREFIX = "hookcell-trace: ";
/** The host keeps 64 KiB of a call's log. Beyond this many, places are logged at doubling intervals. */
const TRACED_IN_FULL = 200;

type Method = (this: unknown, ...values: unknown[]) => unknown;

/** The innermost line of the author's that is running, as in `index.js:12`. Only the sandbox has it. */
function ownLine(): string | undefined {
  const places = show(new Error()).match(/[^\s(]+\.[cm]?[jt]sx?:\d+/g) ?? [];
  return places.find((place) => !/^(sdk|node_modules|file:|)\/|bundle\.js:/.test(place));
}

/** Returns `pointer`. If the host will end the call over it, first logs who gave it. */
export function located(pointer: string): string {
  const rooted = pointer === "" || pointer.startsWith("/");
  if (!rooted || (pointer.includes("~") && /~(?![01])/.test(pointer))) {
    const place = ownLine();
    if (place !== undefined) log(`${place}: this line gave a malformed pointer`);
  }
  return pointer;
}

/**
 * The engine cannot trace lines. So until the store ends, this logs the author's line at each call
 * of these methods of `owner`.
 */
export function traceCalls(owner: object, names: string[]): void {
  const methods = owner as Record<string, Method>;
  for (const name of names) {
    const method = methods[name];
    methods[name] = function (...values) {
      logPlace();
      return method?.apply(this, values);
    };
  }
}

let count = 0;
let logging = false;

function logPlace(): void {
  // Finding the line calls traced methods too.
  if (logging) return;
  count += 1;
  if (count > TRACED_IN_FULL && (count & (count - 1)) !== 0) return;
  logging = true;
  const place = ownLine();
  if (place !== undefined) log(`${TRACE_PREFIX}at or after ${place}`);
  logging = false;
}
