// OpenAI's Chat Completions API on loopback, answering from a script.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";

/** A scenario's text, which may be a list of strings and repeats. */
export const joined = (text) =>
  Array.isArray(text) ? text.map((it) => it.repeat?.repeat?.(it.times) ?? it).join("") : text;

/** Short enough that every value to mask is split over chunks. */
const pieces = (text) => text.match(/[^]{1,7}/gu) ?? [];

function messageFor(given, request) {
  const placeholder =
    JSON.stringify(request.messages)
      .match(/\[PII:\w+:\w{16}\]/g)
      ?.at(-1) ?? "";
  const reply = JSON.parse(JSON.stringify(given).replaceAll("$PLACEHOLDER", placeholder));
  const content = reply.structured ? JSON.stringify(reply.structured) : joined(reply.text);
  const calls = reply.calls?.map((call) => ({
    id: `call_${randomUUID().slice(0, 8)}`,
    type: "function",
    function: { name: call.name, arguments: call.raw_args ?? JSON.stringify(call.args) },
  }));
  return { role: "assistant", ...reply.members, content: content ?? null, tool_calls: calls };
}

function* deltasOf({ role, tool_calls: calls = [], ...texts }) {
  yield { role, content: "" };
  for (const [member, text] of Object.entries(texts)) {
    for (const piece of pieces(text ?? "")) yield { [member]: piece };
  }
  for (const [index, call] of calls.entries()) {
    yield { tool_calls: [{ ...call, index, function: { ...call.function, arguments: "" } }] };
    for (const piece of pieces(call.function.arguments)) {
      yield { tool_calls: [{ index, function: { arguments: piece } }] };
    }
  }
}

/** The real API refuses a history in which a call has no result. */
function isWellFormed(messages) {
  const asked = messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.id);
  const answered = messages.filter(({ role }) => role === "tool").map((it) => it.tool_call_id);
  return String(asked.sort()) === String(answered.sort());
}

export class ScriptedModel {
  static async start() {
    const model = new ScriptedModel();
    const server = createServer((request, response) => model.#answer(request, response));
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    server.on("connection", (socket) => socket.unref());
    const baseURL = (model.url = `http://127.0.0.1:${server.address().port}/v1`);
    model.provider = createOpenAICompatible({
      name: "scripted",
      baseURL,
      supportsStructuredOutputs: true,
    });
    return model;
  }

  /** `reader` resolves once the user has seen streamed text. */
  script(replies, reader) {
    Object.assign(this, { replies: [...replies], requests: [], reader });
  }

  received() {
    return JSON.stringify(this.requests.map((request) => request.messages));
  }

  async #answer(incoming, response) {
    const request = await json(incoming);
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    this.requests.push(request);
    if (!isWellFormed(request.messages))
      return send(400, { error: { message: "a call has no result" } });
    const reply = this.replies.shift() ?? { error: "no reply left" };
    if (reply.error) return send(400, { error: { message: reply.error } });

    const message = messageFor(reply, request);
    const head = { id: "chatcmpl-1", created: 1, model: request.model };
    const end = { index: 0, finish_reason: message.tool_calls ? "tool_calls" : "stop" };
    if (!request.stream) return send(200, { ...head, choices: [{ ...end, message }] });

    const event = (choice) =>
      response.write(`data: ${JSON.stringify({ ...head, choices: [choice] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const delta of deltasOf(message)) event({ index: 0, delta });
    if (reply.waits_for_reader) await this.reader;
    event({ ...end, delta: {} });
    response.end("data: [DONE]\n\n");
  }
}
