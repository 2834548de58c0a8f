// What is particular to the Vercel AI SDK. scenarios.test.mjs has what all frameworks share.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import * as ai from "ai";
import { Blocked } from "hookcell";
import { guard } from "hookcell/ai";
import { z } from "zod";

import { ScriptedModel } from "./scripted-model.mjs";
import { load, points, until } from "./support.mjs";

const server = await ScriptedModel.start();
const model = server.provider("model");
const DONE = { text: "Done" };
const calling = (name, args = {}) => ({ calls: [{ name, args }] });
const anyTool = (members) => ai.tool({ inputSchema: z.looseObject({}), ...members });
const user = (content) => ({ role: "user", content });
const count = (records, point) => points(records).filter((it) => it === point).length;
const messagesOf = async (result) =>
  (await result.responseMessages) ?? (await result.response).messages;
const everything = (value) => inspect(value, { depth: null, maxArrayLength: null });

async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** Acts only at `input`, so that nothing else can keep a raw message from the model. */
const doorman = {
  at: ["input"],
  intercept({ target: { content } }) {
    if (content.includes("BAD")) return { decision: "deny", reason: "bad" };
    const transform = { path: "$target.content", value: content.replace("secret", "***") };
    return content.includes("secret")
      ? { decision: "transform", transform }
      : { decision: "allow" };
  },
};

test("a chat page's history stays clean for the model, and is not judged again", async () => {
  const chat = [];
  async function turn(text) {
    const { host, records } = await load(["rules"], { interceptors: [doorman] });
    server.script([DONE]);
    chat.push({ id: String(chat.length), role: "user", parts: [{ type: "text", text }] });
    const messages = await ai.convertToModelMessages(chat);
    const result = guard(host, ai.streamText, { sessionId: "chat" })({
      model,
      messages,
      onError() {},
    });
    const answer = (
      await collect(ai.readUIMessageStream({ stream: result.toUIMessageStream() }))
    ).at(-1);
    if (answer?.parts.length > 0) chat.push(JSON.parse(JSON.stringify(answer)));
    return count(records, "input");
  }
  assert.equal(await turn("My secret"), 1);
  assert.equal(await turn("Say BAD"), 1);
  assert.equal(await turn("Hello"), 2);
  assert.equal(await turn("Again"), 1);
  const sent = server.requests[0].messages.map((message) => message.content);
  assert.deepEqual(sent, ["My ***", "Done", "Hello", "Done", "Again"]);
});

test("a denied input stays out of a history that keeps only text", async () => {
  const { host } = await load(["rules"], { interceptors: [doorman] });
  server.script([DONE]);
  const messages = [
    user("BAD"),
    user("Hello"),
    { role: "assistant", content: "Hi" },
    user("Again"),
  ];
  await guard(host, ai.generateText)({ model, messages });
  assert.doesNotMatch(server.received(), /BAD/);
});

test("an input is judged once in a run, and also before a prefilled answer", async () => {
  const { host, records } = await load(["rules"], { interceptors: [doorman] });
  const agent = guard(
    host,
    new ai.ToolLoopAgent({ model, tools: { look: anyTool({ execute: () => 1 }) } }),
  );
  server.script([calling("look"), calling("look"), DONE]);
  await agent.generate({ prompt: "My secret" });
  assert.equal(count(records, "input"), 1);
  assert.doesNotMatch(server.received(), /secret/);
  const messages = [user("BAD"), { role: "assistant", content: "Sure," }];
  await assert.rejects(agent.generate({ messages }), Blocked);
});

test("reasoning and raw chunks show nothing unjudged", async () => {
  const { host } = await load(["pii"]);
  const reply = { members: { reasoning_content: "Is it pat@shop.org?" }, text: "Ask kim@shop.org" };
  server.script([reply, reply]);
  const whole = await guard(host, ai.generateText)({ model, prompt: "Who?" });
  const streamed = guard(host, ai.streamText)({ model, prompt: "Who?", includeRawChunks: true });
  assert.doesNotMatch(everything([await collect(streamed.fullStream), whole.steps]), /pat@|kim@/);
  for (const result of [whole, streamed]) {
    assert.equal(await result.reasoningText, "Is it [REDACTED:email]?");
    assert.equal(await result.text, "Ask [REDACTED:email]");
  }
});

test("a structured answer is judged as data, so an escape hides nothing", async () => {
  const { host } = await load(["pii"]);
  const reply = { text: String.raw`{"email": "pat\u0040shop.org"}` };
  const call = {
    model,
    prompt: "Who?",
    output: ai.Output.object({ schema: z.object({ email: z.string() }) }),
  };
  server.script([reply, reply]);
  for (const entry of [ai.generateText, ai.streamText]) {
    const result = await guard(host, entry)(call);
    assert.deepEqual(await result.output, { email: "[REDACTED:email]" });
  }
});

test("each result of a streaming tool is judged", async () => {
  const { host } = await load(["pii"]);
  async function* execute() {
    yield "Trying pat@shop.org";
    yield "Found kim@shop.org";
  }
  server.script([calling("find"), DONE]);
  const agent = guard(host, new ai.ToolLoopAgent({ model, tools: { find: anyTool({ execute }) } }));
  const parts = await collect((await agent.stream({ prompt: "Go" })).fullStream);
  const progress = parts.filter((part) => part.preliminary).map((part) => part.output);
  assert.deepEqual(progress, ["Trying [REDACTED:email]", "Found [REDACTED:email]"]);
  assert.doesNotMatch(everything(parts) + server.received(), /pat@|kim@/);
});

test("a client-side tool's call and result are judged", async () => {
  const { host, records } = await load(["rules", "pii"]);
  const tools = { wire: anyTool(), deploy: anyTool() };
  const agent = guard(host, new ai.ToolLoopAgent({ model, tools }), { sessionId: "chat" });
  server.script([calling("wire"), calling("deploy", { dry: false }), DONE, DONE]);
  await assert.rejects(agent.generate({ prompt: "Go" }), /This call was.*no_wires/);

  const first = await agent.generate({ prompt: "Go" });
  const [{ toolCallId, toolName, input }] = first.toolCalls;
  assert.deepEqual(input, { dry: true });
  const output = { type: "text", value: "By pat@shop.org" };
  const answer = { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
  const messages = [user("Go"), ...(await messagesOf(first)), answer];
  messages.push(...(await messagesOf(await agent.generate({ messages }))), user("Thanks"));
  await agent.generate({ messages });
  assert.equal(count(records, "post_tool_call"), 1);
  assert.doesNotMatch(server.received(), /pat@/);
});

test("a call that the SDK's own approval lets through is still judged", async () => {
  const { host } = await load(["rules"]);
  const wire = anyTool({ needsApproval: true, execute: () => assert.fail("it ran") });
  const agent = guard(host, new ai.ToolLoopAgent({ model, tools: { wire } }));
  server.script([calling("wire"), DONE]);
  const first = await agent.generate({ prompt: "Go" });
  const { approvalId } = first.content.find((part) => part.type === "tool-approval-request");
  const yes = {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId, approved: true }],
  };
  await agent.generate({ messages: [user("Go"), ...(await messagesOf(first)), yes] });
  assert.match(server.received(), /no_wires/);
});

test("what prepareCall adds is guarded, and options can follow each call", async () => {
  const { host, records } = await load(["rules"]);
  globalThis.AI_SDK_DEFAULT_PROVIDER = server.provider;
  const tools = { wire: anyTool({ execute: () => assert.fail("it ran") }) };
  const prepareCall = (call) => ({ ...call, tools, model: "by-name" });
  const agent = guard(host, new ai.ToolLoopAgent({ model, prepareCall }), {
    sessionId: ({ options }) => options.chat,
  });
  server.script([calling("wire"), DONE]);
  await agent.generate({ prompt: "Go", options: { chat: "c7" } });
  assert.match(server.received(), /no_wires/);
  assert.equal(server.requests[0].model, "by-name");
  assert.ok(agent instanceof ai.ToolLoopAgent && records.every((it) => it.session_id === "c7"));
});

test("an agent can be guarded by two hosts", async () => {
  const [inner, outer] = [await load(["pii"]), await load(["rules"])];
  server.script([DONE]);
  await guard(outer.host, guard(inner.host, new ai.ToolLoopAgent({ model }))).generate({
    prompt: "Go",
  });
  assert.deepEqual([inner.records.length, outer.records.length], [6, 6]);
});

test("a run's own session ends however the run does", async () => {
  const reasons = [];
  const intercept = ({ target }) => (reasons.push(target.reason), { decision: "allow" });
  const { host } = await load(["pii"], { interceptors: [{ intercept, at: ["agent_shutdown"] }] });
  const stream = (more) =>
    guard(host, ai.streamText)({ model, prompt: "Go", onError() {}, ...more });
  server.script([{ error: "down" }, { error: "down" }]);
  await assert.rejects(guard(host, ai.generateText)({ model, prompt: "Go" }), /down/);
  await collect(stream().fullStream);

  const controller = new AbortController();
  server.script(
    [{ text: "All is well. ".repeat(50), waits_for_reader: true }],
    new Promise(() => {}),
  );
  for await (const part of stream({ abortSignal: controller.signal }).fullStream) {
    if (part.type === "text-delta") controller.abort();
  }
  await until(() => reasons.length === 3);
  assert.deepEqual(reasons, ["error", "error", "cancelled"]);
});

test("what cannot be guarded is refused", async () => {
  const { host } = await load(["pii"]);
  assert.throws(() => guard(host, model), /ToolLoopAgent/);
  assert.throws(() => guard(Promise.resolve(host), ai.generateText), /expected a Host/);
  assert.throws(() => guard(host, ai.generateText, { threadId: "a" }), /no option "threadId"/);
  const call = { model, prompt: "Go", schema: z.object({}) };
  await assert.rejects(guard(host, ai.generateObject)(call), /give them `output`/);
});
