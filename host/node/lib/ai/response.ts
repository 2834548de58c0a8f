/** `post_model_call` and `output`, for a response that arrives whole. */

import { Blocked } from "../errors.js";
import type { Session } from "../session.js";
import { Step } from "../step.js";
import type { ModelResponse } from "../types.js";
import { asText } from "../values.js";
import type { Arrivals } from "./arrivals.js";
import {
  hasText,
  isCall,
  rebuildCalls,
  rebuildContent,
  showCall,
  showContent,
  substitute,
} from "./content.js";
import type { Run } from "./run.js";
import { CALL_DENIED, explained, RESULT_DENIED } from "./tools.js";
import type { FinishReason, Metadata, ModelRequest, ModelResult, Part } from "./types.js";

/** The SDK writes `tool-calls` where the contract has `tool_calls`. */
export function showFinishReason(reason: FinishReason | undefined): string {
  const name = typeof reason === "string" ? reason : (reason?.unified ?? "other");
  return name.replaceAll("-", "_");
}

/** Log probabilities spell out the text as the model wrote it. */
export function withoutLogprobs(metadata: Metadata | undefined): Metadata | undefined {
  const providers = Object.entries(metadata ?? {}).map(([provider, members]) => [
    provider,
    Object.fromEntries(Object.entries(members ?? {}).filter(([key]) => key !== "logprobs")),
  ]);
  return metadata && (Object.fromEntries(providers) as Metadata);
}

export async function judgeResponse(
  run: Run,
  arrivals: Arrivals,
  model: string,
  result: ModelResult,
  request: ModelRequest,
): Promise<ModelResult> {
  const { session } = run;
  const signal = request.abortSignal;
  const texts = result.content.filter((part) => hasText(part) && part.text);
  const calls = result.content.filter(isCall).map(showCall);
  const reason = showFinishReason(result.finishReason);
  const step = Step.postModelCall(model, showContent(texts), calls, reason);
  const response = await session.emit(step, { signal });
  // Text beside a tool call counts as output, since applications show it.
  const hasOutput = response.content !== null || response.tool_calls.length === 0;
  let answer = rebuildContent(texts, response.content);
  if (isStructured(request) && answer.length > 0) {
    answer = await judgeData(session, answer, signal);
  } else if (hasOutput) {
    const output = await session.emit(Step.output(response.content), { signal });
    answer = rebuildContent(answer, output.content);
  }

  const withText = substitute(result.content, texts, answer);
  const parts = await judgeToolParts(run, withText, response);
  const first = parts.find((part) => isCall(part) || (part.type === "text" && part.text));
  const content = parts.map((part) => (part === first ? arrivals.annotate(part) : part));

  const isUnchanged =
    parts.length === result.content.length && parts.every((part, i) => part === result.content[i]);
  if (isUnchanged) return { ...result, content };
  const providerMetadata = withoutLogprobs(result.providerMetadata);
  return {
    ...result,
    content,
    providerMetadata,
    response: { ...result.response, body: undefined },
  };
}

export function isStructured(request: ModelRequest): boolean {
  return request.responseFormat?.type === "json";
}

/** JSON is judged at `output` as data, so that no escape hides a value and no rewrite breaks it. */
async function judgeData(
  session: Session,
  parts: Part[],
  signal: AbortSignal | undefined,
): Promise<Part[]> {
  const judged: Part[] = [];
  for (const part of parts) {
    const data = part.type === "text" ? parseJson(part.text) : undefined;
    const step = Step.output(data === undefined ? part.text : data);
    const { target, rewritten } = await session.judge(step, { signal });
    const text = data === undefined ? asText(target.content) : JSON.stringify(target.content);
    judged.push(rewritten ? { type: part.type, text } : part);
  }
  return judged;
}

function parseJson(text = ""): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Applies the judged calls to `parts`, and judges the tools that have no `execute` to wrap. */
export async function judgeToolParts(
  run: Run,
  parts: Part[],
  response: ModelResponse,
): Promise<Part[]> {
  const given = parts.filter(isCall);
  const calls = rebuildCalls(given, response.tool_calls, (args) => JSON.stringify(args));
  const judged: Part[] = [];
  for (const part of substitute(parts, given, calls)) {
    if (part.type === "tool-result") {
      const call = calls.find((one) => one.toolCallId === part.toolCallId);
      judged.push(await judgeProviderResult(run, part, call));
    } else if (isCall(part) && !part.providerExecuted && run.isClientTool(part.toolName)) {
      judged.push(await judgeClientCall(run, part));
    } else {
      judged.push(part);
    }
  }
  return judged;
}

/** The SDK cannot answer such a call in the client's place, so a deny ends the run. */
async function judgeClientCall(run: Run, call: Part): Promise<Part> {
  const shown = showCall(call);
  const args = await explained(CALL_DENIED, run.call(shown).admit());
  return args === shown.args ? call : { ...call, input: JSON.stringify(args) };
}

/** The provider ran this tool, and its model has read the result. The user has not. */
async function judgeProviderResult(run: Run, part: Part, call: Part | undefined): Promise<Part> {
  const rewritten = { ...part, providerMetadata: undefined };
  try {
    const result = await run.call(showCall(call ?? part)).release(part.result, part.isError);
    return result === part.result ? part : { ...rewritten, result };
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    return { ...rewritten, result: `${RESULT_DENIED} ${error.message}`, isError: true };
  }
}
