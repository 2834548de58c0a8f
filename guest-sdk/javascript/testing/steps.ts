// What an agent does at each point, and the context that the host makes of it.

import type { Point } from "../src/context.js";
import { bytes, depth, find, isTable, MAX_DEPTH, shown, type Table } from "./json.js";

const CALL_ID = "call-1";
const model = { id: "test" };

/** A context that has no session, number or time yet. */
export interface Step {
  readonly point: Point;
  readonly target: unknown;
  /** What the point requires beside the target. */
  readonly members: object;
}

/** The session begins, with these tools on offer. */
export function agentStartup(tools: readonly string[] = []): Step {
  const target = { tools_registered: tools };
  return { point: "agent_startup", target, members: { agent_init: target } };
}

/** A request. The target is `{ content, role }`. */
export function userInput(content: unknown, role: "user" | "system" | "external" = "user"): Step {
  const target = { content, role };
  return { point: "input", target, members: { input: target } };
}

/** A model is about to get a list of `{ role, content }`, which is the target. */
export function modelCall(messages: readonly object[]): Step {
  return { point: "pre_model_call", target: messages, members: { model, messages } };
}

/** A model has answered. The target is `{ content, tool_calls, finish_reason }`. */
export function modelResponse(
  content: unknown,
  toolCalls: readonly object[] = [],
  finishReason: string = "stop",
): Step {
  const target = { content, tool_calls: toolCalls, finish_reason: finishReason };
  return { point: "post_model_call", target, members: { model, response: target } };
}

/** A tool is about to run. The target is `args`. */
export function toolCall(tool: string, args: object = {}): Step {
  const members = { tool_call: { id: CALL_ID, name: tool, args } };
  return { point: "pre_tool_call", target: args, members };
}

/** A tool has returned `value`, which is the target. */
export function toolResult(
  tool: string,
  value: unknown,
  { args, isError = false }: { args?: object; isError?: boolean } = {},
): Step {
  const members = { ...toolCall(tool, args).members, tool_result: { is_error: isError, value } };
  return { point: "post_tool_call", target: value, members };
}

/** The final response is about to go to the caller. The target is `{ content }`. */
export function agentOutput(content: unknown): Step {
  const target = { content };
  return { point: "output", target, members: { output: target } };
}

/** The session ends. */
export function agentShutdown(reason: "completed" | "error" | "cancelled" = "completed"): Step {
  const target = { reason };
  return { point: "agent_shutdown", target, members: { summary: target } };
}

/** The context that a guest sees. It shares nothing with the step. */
export function contextOf(step: Step, session: string, sequence: number): Table {
  const context = shown({
    spec: "agent-hooks/0.1",
    interception_point: step.point,
    timestamp: new Date().toISOString(),
    sequence,
    agent: { id: "agent", framework: "hookcell" },
    session: { id: session },
    target: step.target,
    ...step.members,
  }) as Table;
  if (step.point === "pre_model_call") {
    for (const message of [context.target, context.messages].flat().filter(isTable)) {
      const callsATool = Array.isArray(message.tool_calls) || isTable(message.function_call);
      if (callsATool) message.content ??= null;
    }
  }
  return context;
}

type Test = (value: unknown) => boolean;

const isPresent: Test = (value) => value !== undefined;
const isString: Test = (value) => typeof value === "string";

function oneOf(...words: unknown[]): Test {
  return (value) => words.includes(value);
}

function listOf(fits: Test): Test {
  return (value) => Array.isArray(value) && value.every(fits);
}

function having(members: Record<string, Test>): Test {
  return (value) =>
    isTable(value) && Object.entries(members).every(([key, fits]) => fits(find(value, [key])));
}

const TARGETS: Record<Point, [fits: Test, shape: string]> = {
  agent_startup: [having({ tools_registered: listOf(isString) }), "a list of tool names"],
  input: [
    having({ content: isPresent, role: oneOf("user", "system", "external") }),
    "`content`, and a `role` of user, system or external",
  ],
  pre_model_call: [
    listOf(having({ role: isString, content: isPresent })),
    "a list of objects with a `role` and `content`",
  ],
  post_model_call: [
    having({
      content: isPresent,
      finish_reason: isString,
      tool_calls: listOf(
        having({ id: (id) => id === undefined || isString(id), name: isString, args: isTable }),
      ),
    }),
    "`content`, `finish_reason`, and `tool_calls` with a `name` and `args` each",
  ],
  pre_tool_call: [isTable, "an object"],
  post_tool_call: [isPresent, "a value"],
  output: [having({ content: isPresent }), "an object with `content`"],
  agent_shutdown: [
    having({ reason: oneOf("completed", "error", "cancelled") }),
    "a reason of completed, error or cancelled",
  ],
};

/** What the contract requires of the target, if this one falls short. */
export function targetFault(point: Point, target: unknown): string | undefined {
  const [fits, shape] = TARGETS[point];
  if (!fits(target)) return `at ${point} the target takes ${shape}`;
  // The context holds a second copy of the target, which lies one level deeper at a tool.
  const above = point.endsWith("_tool_call") ? 2 : 1;
  const isTooDeep = above + depth(target) > MAX_DEPTH;
  return isTooDeep ? `the context is nested deeper than ${MAX_DEPTH} levels` : undefined;
}

/** Why the host would not show this context to any interceptor. */
export function contextFault(context: Table, session: string): string | undefined {
  const isCall = having({ name: (name) => isString(name) && name !== "", args: isTable });
  if (context.tool_call && !isCall(context.tool_call)) {
    return "a tool call takes a name, and its arguments as an object";
  }
  if (session === "" || bytes(session) > 1024) return "a session's id takes 1 to 1024 bytes";
  return targetFault(context.interception_point as Point, context.target);
}
