/** What a host is loaded with, and how its functions are called. */

import { inspect } from "node:util";

import { ApprovalRequest, Resolution } from "./approval.js";
import type { Callback } from "./jobs.js";
import type { Abortable, Context, InterceptionRecord, LogLine, Point, Verdict } from "./types.js";
import { toJson } from "./values.js";

export type Resolver = (request: ApprovalRequest) => Resolution | PromiseLike<Resolution>;
export type Sink = (record: InterceptionRecord) => unknown;
export type Intercept = (context: Context) => Verdict | PromiseLike<Verdict>;

/** A JavaScript interceptor with settings. They mean what they do in `hookcell.toml`. */
export interface NativeInterceptor {
  intercept: Intercept;
  /** The default is the function's name. */
  name?: string;
  at?: readonly Point[];
  tools?: readonly string[];
  timeoutMs?: number;
  onError?: "deny" | "continue";
  mode?: "enforce" | "evaluate_only";
  /** The interceptor that it runs before. By default it runs after all of the policy's. */
  before?: string;
}

export interface HostOptions extends Abortable {
  /** Is asked about liftable denies, in place of the configuration's resolver. */
  resolver?: Resolver | undefined;
  /** Gets each record before its verdict is released. An exception denies the action. */
  sink?: Sink | undefined;
  /** Run beside the policy's own, under the same profile and log. They are not sandboxed. */
  interceptors?: readonly (Intercept | NativeInterceptor)[] | undefined;
  /** Reloads the policy when its files change. */
  watch?: boolean | undefined;
  /** Takes the place of the policy's `state.url`: `sqlite:PATH` or `redis://…`. */
  state?: string | undefined;
  /** Gets the host's messages. By default, warnings go to `process.emitWarning`. */
  log?: ((line: LogLine) => void) | undefined;
  /** Also logs the output and stack traces of interceptors, which may hold payload. */
  guestLogs?: boolean | undefined;
}

/** A misspelt option would otherwise leave a control off without a word. */
export function refuseUnknown(rest: object, what: string): void {
  const [key] = Object.keys(rest);
  if (key !== undefined) throw new TypeError(`${what} has no option ${JSON.stringify(key)}`);
}

function requireFunction(value: unknown, what: string): void {
  if (typeof value !== "function") throw new TypeError(`${what} must be a function`);
}

export function defaultLog({ level, guest, text }: LogLine): void {
  if (guest) console.error(`${guest}: ${text}`);
  else if (level === "warning") process.emitWarning(text, "HookcellWarning");
}

/** Its failure reaches records, which hold no payload, so only the error's type is told. */
function withoutPayload(callback: Callback): Callback {
  return (json, signal) =>
    callback(json, signal).catch((error: unknown) => {
      throw new Error(`it threw ${error instanceof Error ? error.constructor.name : "a value"}`);
    });
}

export function resolverCallback(resolver: Resolver): Callback {
  requireFunction(resolver, "resolver");
  return async (json, signal) => {
    let answer: unknown;
    const ask = withoutPayload(async () => {
      answer = await resolver(new ApprovalRequest(json, signal()));
      return JSON.stringify(toJson(answer));
    });
    const resolution = await ask(json, signal);
    if (answer instanceof Resolution) return resolution;
    throw new Error("a resolver returns request.approve() or request.reject()");
  };
}

export function sinkCallback(sink: Sink): Callback {
  requireFunction(sink, "sink");
  return withoutPayload(async (json) => {
    await sink(JSON.parse(json) as InterceptionRecord);
    return "";
  });
}

/** A native interceptor's settings as the addon takes them, and its function. */
export function readInterceptor(
  given: Intercept | NativeInterceptor,
  index: number,
): { settings: object; callback: Callback } {
  const one: NativeInterceptor = typeof given === "function" ? { intercept: given } : given;
  const { intercept, name, at, tools, timeoutMs, onError, mode, before, ...rest } = one;
  requireFunction(intercept, "an interceptor, or its `intercept`,");
  // An instance of a class may have fields of its own.
  if (Object.hasOwn(one, "intercept")) refuseUnknown(rest, "an interceptor");
  // JavaScript names an anonymous function after the property that holds it.
  const ownName = intercept.name === "intercept" ? "" : intercept.name.replace(/^bound /, "");
  const settings = {
    name: name ?? (ownName || `native-${index + 1}`),
    ...{ at, tools, timeout_ms: timeoutMs, on_error: onError, mode, before },
  };
  const callback: Callback = async (json) => {
    try {
      return JSON.stringify(toJson(await intercept.call(one, JSON.parse(json) as Context)));
    } catch (error) {
      // This text goes only to the guest log.
      throw new Error(inspect(error), { cause: error });
    }
  };
  return { settings, callback };
}
