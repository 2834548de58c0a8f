import type { Context, Point } from "./context.js";
import type { Settings } from "./settings.js";
import type { Verdict } from "./verdict.js";

export const NEEDS = ["state", "files", "transform"] as const;

/** A need that is not granted stops the load. A use that is not declared fails the call. */
export type Need = (typeof NEEDS)[number];

/** A guardrail. `Config` is whatever its `configure` makes of the settings. */
export interface Interceptor<Config = undefined> {
  /** Where to be called; by default everywhere. At any other point it counts as having allowed. */
  points?: readonly Point[];
  /** What to be granted; by default nothing. */
  needs?: readonly Need[];
  /** Runs at load and on each new store. An exception stops the load with its message. */
  configure?(settings: Settings): Config;
  /** Judges one context. An exception fails the call, with its stack in the debug log. */
  intercept(context: Context, config: Config): Verdict;
}

/** Gives an interceptor its types. Make the result the default export of the plugin's module. */
export function defineInterceptor<Config = undefined>(
  interceptor: Interceptor<Config>,
): Interceptor<Config> {
  return interceptor;
}
