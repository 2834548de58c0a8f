/** `pre_model_call`: all that a model is about to get, in the shape of Chat Completions. */

import type { Session } from "../session.js";
import { Step } from "../step.js";
import type { JsonObject } from "../types.js";
import { asText } from "../values.js";
import {
  isCall,
  partsOf,
  rebuildCalls,
  rebuildContent,
  rebuildOutput,
  rewriteEach,
  showCall,
  showContent,
  type ShownCall,
  showOutput,
  substitute,
} from "./content.js";
import type { Message, ModelRequest, Part } from "./types.js";

export async function judgePrompt(
  session: Session,
  model: string,
  request: ModelRequest,
): Promise<Message[]> {
  const messages = request.prompt.flatMap(split);
  const step = Step.preModelCall(model, messages.map(show));
  const { target, rewritten } = await session.judge(step, { signal: request.abortSignal });
  return rewritten ? join(rewriteEach(messages, show, target, rebuild)) : request.prompt;
}

/** Interceptors expect a message for each tool result. */
function split(message: Message): Message[] {
  if (message.role !== "tool") return [message];
  return partsOf(message.content).map((part) => ({ ...message, content: [part] }));
}

/** Some providers need the results of parallel calls in one message. */
function join(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role === "tool" && last?.role === "tool") {
      (last.content as Part[]).push(...partsOf(message.content));
    } else {
      joined.push(message);
    }
  }
  return joined;
}

function show({ role, content }: Message): object {
  const parts = partsOf(content);
  const [first] = parts;
  if (role === "tool" && first) {
    return {
      role,
      tool_call_id: first.toolCallId,
      content: first.reason ?? showOutput(first.output),
    };
  }
  const calls = parts.filter(isCall).map(showCall);
  const shown = { role, content: showContent(parts.filter((part) => !isCall(part))) };
  return calls.length > 0 ? { ...shown, tool_calls: calls } : shown;
}

function rebuild(item: JsonObject, changed?: Message): Message {
  const role = asText(item.role);
  const content = item.content ?? null;
  const original = changed?.role === role ? changed : undefined;
  const parts = partsOf(original?.content ?? []);
  if (role === "system") return { ...original, role, content: asText(content ?? "") };
  if (role === "tool") return { ...original, role, content: [rebuildResult(item, parts[0])] };

  const calls = parts.filter(isCall);
  const others = parts.filter((part) => !isCall(part));
  const judgedCalls = (item.tool_calls ?? []) as unknown as ShownCall[];
  const withContent = substitute(parts, others, rebuildContent(others, content));
  const withCalls = substitute(
    withContent,
    calls,
    rebuildCalls(calls, judgedCalls, (args) => args),
  );
  return { ...original, role, content: withCalls };
}

function rebuildResult(item: JsonObject, original: Part | undefined): Part {
  if (original?.type === "tool-approval-response") {
    return { ...original, reason: asText(item.content) };
  }
  return {
    type: "tool-result",
    toolName: "tool",
    ...original,
    toolCallId: asText(item.tool_call_id),
    output: rebuildOutput(item.content ?? null, original?.output),
  };
}
