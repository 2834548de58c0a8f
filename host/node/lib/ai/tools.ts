/** `pre_tool_call` and `post_tool_call`, around each tool's `execute`. */

import { types } from "node:util";

import type { Call } from "../call.js";
import { Blocked } from "../errors.js";
import { asText, isObject } from "../values.js";
import { argsOf } from "./content.js";
import type { Caller, Run } from "./run.js";
import type { Part, Tool, ToolOptions, ToolOutput } from "./types.js";

export const CALL_DENIED = "This call was";
export const RESULT_DENIED = "The tool ran, but its result was";

/** The SDK gives the model the message of what `execute` throws. */
export async function explained<T>(subject: string, step: Promise<T>): Promise<T> {
  try {
    return await step;
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    throw new Blocked(`${subject} ${error.message}`, error.verdict, error.record, error.question);
  }
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return isObject(value) && Symbol.asyncIterator in value;
}

export function guardTool(run: Run, name: string, tool: Tool): Tool {
  const { execute } = tool;
  if (!execute) return tool;
  const calls = new Map<string, Call>();

  /** Yields each result, judged. Of several, the last one is the tool's final result. */
  async function* results(input: unknown, options: ToolOptions): AsyncGenerator {
    await run.start();
    const call = run.call(
      { id: options.toolCallId, name, args: argsOf(input) },
      options.abortSignal,
    );
    calls.set(options.toolCallId, call);
    const args = await explained(CALL_DENIED, call.admit());
    const admitted = isObject(input) ? args : (args as { input: unknown }).input;

    const caller: Caller = { run, args, isRunning: true };
    const attempt = <T>(work: () => T): Promise<Awaited<T>> =>
      call.attempt(() => run.inside(caller, work));
    // An MCP tool reports its failure in its result.
    const release = (result: unknown): Promise<unknown> =>
      explained(RESULT_DENIED, call.release(result, isObject(result) && result.isError === true));
    let items: AsyncIterator<unknown> | undefined;
    try {
      const result = await attempt(() => execute?.call(tool, admitted, options));
      if (!isAsyncIterable(result)) return yield await release(result);
      const iterator = (items = result[Symbol.asyncIterator]());
      for (let next; !(next = await attempt(() => iterator.next())).done;) {
        yield await release(next.value);
      }
    } finally {
      caller.isRunning = false;
      await attempt(() => items?.return?.());
    }
  }

  async function finalResult(input: unknown, options: ToolOptions): Promise<unknown> {
    let last: unknown;
    for await (const result of results(input, options)) last = result;
    return last;
  }

  return {
    ...tool,
    // The SDK shows what a generator yields as progress, so only a generator may become one.
    execute: types.isGeneratorFunction(execute) ? results : finalResult,
    async toModelOutput(result) {
      const output = (await tool.toModelOutput?.(result)) ?? defaultOutput(result.output);
      return withNotice(output, calls.get(result.toolCallId)?.notices.join("\n"));
    },
  };
}

function defaultOutput(result: unknown): ToolOutput {
  if (typeof result === "string") return { type: "text", value: result };
  return { type: "json", value: JSON.parse(asText(result)) };
}

function withNotice(output: ToolOutput, notice: string | undefined): ToolOutput {
  if (!notice) return output;
  if (output.type === "content") {
    return { ...output, value: [...(output.value as Part[]), { type: "text", text: notice }] };
  }
  const type = output.type.startsWith("error") ? "error-text" : "text";
  return { ...output, type, value: `${asText(output.value ?? output.reason)}\n\n${notice}` };
}
