// Joins an interceptor to the component's exports. The bindings turn a thrown string into the
// error of a WIT result.

import { type Call, Context, POINTS } from "./context.js";
import { TRACE_SESSION, traceCalls } from "./diagnose.js";
import { forbidPromises, seedRandom } from "./engine.js";
import { type Interceptor, NEEDS } from "./interceptor.js";
import { connectLog, log, show } from "./log.js";
import { rejectUnread, Settings } from "./settings.js";
import { type Json, kindOf } from "./text.js";
import { Verdict, wireOf, type WireVerdict } from "./verdict.js";

const MEMBERS = ["points", "needs", "configure", "intercept"];

interface Exports {
  configure(settings: string): object;
  intercept(call: Call): WireVerdict;
}

/** Runs at build time, so what it throws fails the build. */
export function component(plugin: Interceptor<unknown>, name: string, version: string): Exports {
  if (typeof (plugin as Partial<typeof plugin> | null)?.intercept !== "function") {
    throw new TypeError("the default export must be `defineInterceptor({ intercept(context) {…} })`");
  }
  const { points = POINTS, needs = [] } = plugin;
  checkWords("the interceptor's members", Object.keys(plugin), MEMBERS);
  checkWords("`points`", points, POINTS);
  checkWords("`needs`", needs, NEEDS);
  const description = {
    name,
    version,
    points: points.map((point) => point.replaceAll("_", "-")),
    needs: Object.fromEntries(NEEDS.map((need) => [need, needs.includes(need)])),
  };
  let config: unknown;
  let isTracing = false;

  return {
    configure(json) {
      connectLog();
      seedRandom();
      forbidPromises();
      try {
        const settings = new Settings(JSON.parse(json) as Record<string, Json>);
        config = plugin.configure?.(settings);
        rejectUnread(settings);
        return description;
      } catch (error) {
        // A plain `Error` is meant for the operator. Any other kind may be the author's mistake.
        if (error instanceof Error && error.name !== "Error") log(error);
        throw (error instanceof Error ? error.message : show(error)).toWellFormed();
      }
    },

    intercept(call) {
      if (call.sessionId === TRACE_SESSION && !isTracing) {
        isTracing = true;
        traceCalls(Context.prototype, ["text", "raw", "children", "strings"]);
        traceCalls(RegExp.prototype, ["exec"]);
      }
      try {
        const verdict: unknown = plugin.intercept(new Context(call), config);
        if (verdict instanceof Verdict) return wireOf(verdict);
        throw new TypeError(
          `\`intercept\` returned ${kindOf(verdict)}: return a verdict, such as \`Verdict.allow()\``,
        );
      } catch (error) {
        throw show(error).toWellFormed();
      }
    },
  };
}

function checkWords(what: string, words: unknown, known: readonly string[]): void {
  if (!Array.isArray(words)) throw new TypeError(`${what} must be a list`);
  for (const word of words as string[]) {
    if (!known.includes(word)) {
      throw new TypeError(`unknown \`${word}\` in ${what}: expected one of ${known.join(", ")}`);
    }
  }
}
