/** Guards a plain function as a tool. */

import { randomUUID } from "node:crypto";
import { types } from "node:util";

import { Call, type Judge } from "./call.js";
import { refuseUnknown } from "./options.js";
import { isObject } from "./values.js";

export type Tool = (...args: never[]) => unknown;

export type Guarded<T extends Tool> = (
  this: ThisParameterType<T>,
  ...args: Parameters<T>
) => Promise<Awaited<ReturnType<T>>>;

export interface GuardOptions {
  /** The tool's name, for interceptors. The default is the function's. */
  name?: string;
  /** Names for the function's parameters. Without them, it must take one object of arguments. */
  parameters?: readonly string[];
  /** Arguments that interceptors do not see, such as a database connection. */
  exclude?: readonly string[];
}

/** A call's arguments by name. JavaScript keeps no parameter names, so the caller gives them. */
function named(name: string, values: unknown[], parameters?: readonly string[]): object {
  if (parameters && values.length <= parameters.length) {
    return Object.fromEntries(parameters.slice(0, values.length).map((key, i) => [key, values[i]]));
  }
  const [only = {}] = values;
  if (!parameters && values.length <= 1 && isObject(only)) return only;
  throw new TypeError(
    `${name}() got arguments that have no names, so no interceptor could read them. ` +
      'Pass one object, or name them all: guard(tool, { parameters: ["command"] })',
  );
}

export function guarded<T extends Tool>(
  tool: T,
  options: GuardOptions,
  sessionOf: () => Judge,
): Guarded<T> {
  if (typeof tool !== "function") throw new TypeError("only a function can be guarded");
  const { name = tool.name.replace(/^(bound )+/, ""), parameters, exclude = [], ...rest } = options;
  refuseUnknown(rest, "guard");
  if (!name) throw new TypeError('this function has no name: use guard(tool, { name: "bash" })');
  if (types.isGeneratorFunction(tool)) {
    throw new TypeError("a generator cannot be guarded: return its items as an array");
  }

  async function wrapper(this: unknown, ...values: unknown[]): Promise<unknown> {
    const given = named(name, values, parameters);
    const pick = (isExcluded: boolean): object =>
      Object.fromEntries(
        Object.entries(given).filter(([key]) => exclude.includes(key) === isExcluded),
      );
    const shown = exclude.length > 0 ? pick(false) : given;
    const call = new Call(sessionOf(), randomUUID(), name, shown);
    const admitted = await call.admit();
    if (admitted !== shown) {
      const args: Record<string, unknown> = { ...admitted, ...pick(true) };
      if (parameters && Object.keys(args).some((key) => !parameters.includes(key))) {
        throw new TypeError(`a transform added an argument that ${name}() does not take`);
      }
      values = parameters ? parameters.map((key) => args[key]) : [args];
    }
    return call.release(await call.attempt((): unknown => Reflect.apply(tool, this, values)));
  }
  return Object.defineProperty(wrapper, "name", { value: name }) as Guarded<T>;
}
