/** One call of a tool, judged before and after. */

import { inspect, types } from "node:util";

import { ToolError } from "./errors.js";
import type { Outcome } from "./outcome.js";
import { Step } from "./step.js";
import type { Abortable } from "./types.js";
import { asText, restore } from "./values.js";

/** The part of a session that a call needs. */
export interface Judge {
  judge<Target>(step: Step<Target>, options?: Abortable): Promise<Outcome<Target>>;
}

/** An error's text with that of its causes, or the value itself if something else was thrown. */
function describe(thrown: unknown): unknown {
  const isError = (value: unknown): value is Error =>
    value instanceof Error || types.isNativeError(value);
  if (!isError(thrown)) return thrown;
  // A set visits what is added to it on the way, and each error once.
  const all = new Set<unknown>([thrown]);
  for (const error of all) {
    if (isError(error) && error.cause !== undefined) all.add(error.cause);
    if (error instanceof AggregateError) for (const inner of error.errors) all.add(inner);
  }
  const text = (one: unknown): string =>
    isError(one) ? `${one.name}: ${one.message}` : inspect(one);
  return [...all].map(text).join("\ncaused by ");
}

export interface CallOptions extends Abortable {
  /** The tool as the model was told of it. Guards read it where a name does not say enough. */
  declaration?: object | undefined;
}

export class Call {
  /** What interceptors said of their rewrites, for the model. */
  readonly notices: string[] = [];
  #args: object;

  constructor(
    private readonly session: Judge,
    private readonly id: string,
    private readonly name: string,
    args: object,
    private readonly options: CallOptions = {},
  ) {
    this.#args = args;
  }

  /** Gives the arguments that the tool may run with. */
  async admit(): Promise<object> {
    const given = this.#args;
    const step = Step.preToolCall(this.id, this.name, given);
    const { target, rewritten } = await this.#judge(step, "this call's arguments");
    // The target is a copy, so `post_tool_call` has these arguments even if the tool changes them.
    this.#args = target;
    return rewritten ? (restore(given, target) as object) : given;
  }

  /** Runs the tool, and gives its unjudged result. Its exception is judged before it is thrown. */
  async attempt<T>(work: () => T): Promise<Awaited<T>> {
    try {
      return await work();
    } catch (error) {
      const shown = describe(error);
      const released = await this.release(shown, true);
      // The stand-in has no `cause`, which would hold what was rewritten.
      throw Object.is(released, shown) ? error : new ToolError(asText(released));
    }
  }

  /** Gives what the caller may have of a result: the same value, unless it was rewritten. */
  async release(result: unknown, isError = false): Promise<unknown> {
    const step = Step.postToolCall(this.id, this.name, this.#args, result, isError);
    const { target, rewritten } = await this.#judge(step, "this result");
    return rewritten ? restore(result, target) : result;
  }

  async #judge<Target>(step: Step<Target>, what: string): Promise<Outcome<Target>> {
    const { declaration, signal } = this.options;
    const declared = declaration ? step.withMembers({ tools: [declaration] }) : step;
    const outcome = await this.session.judge(declared, { signal });
    const message = outcome.messages.join("\n");
    const notice = `Hookcell changed ${what}. ${message}`;
    if (message && !this.notices.includes(notice)) this.notices.push(notice);
    return outcome;
  }
}
