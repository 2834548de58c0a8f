// Plays the scenarios of the Python package's frameworks through the Vercel AI SDK.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";

import { generateText, Output, stepCountIs, streamText, tool, ToolLoopAgent } from "ai";
import { Blocked, Host } from "hookcell";
import { guard } from "hookcell/ai";
import { z } from "zod";

import { joined, ScriptedModel } from "./scripted-model.mjs";
import { points, ROOT, scratch, writePolicy } from "./support.mjs";

const DATA = JSON.parse(readFileSync(join(ROOT, "host/python/tests/frameworks/scenarios.json")));
const RESOLVERS = { approve: (asked) => asked.approve(), reject: (asked) => asked.reject() };
const model = await ScriptedModel.start();

/** Each way to run an agent. `wrap` guards it. */
const MODES = {
  generateText: (wrap, { instructions, ...settings }, messages) =>
    wrap(generateText)({ ...settings, system: instructions, messages }),
  "agent.stream": (wrap, settings, messages) =>
    wrap(new ToolLoopAgent(settings)).stream({ messages }),
  streamText: (wrap, { instructions, ...settings }, messages) =>
    wrap(streamText)({ ...settings, system: instructions, messages }),
  "agent.generate": (wrap, settings, messages) =>
    wrap(new ToolLoopAgent(settings)).generate({ messages }),
};

function makeTool(name, ran) {
  const { description, parameters, returns, raises, artifact } = DATA.tools[name];
  return tool({
    description,
    inputSchema: z.object(Object.fromEntries(parameters.map((it) => [it, z.string()]))),
    async execute(args) {
      ran.push({ name, args });
      if (raises) throw new Error(raises);
      return artifact ? { returns, artifact } : returns;
    },
    toModelOutput: artifact && (({ output }) => ({ type: "text", value: output.returns })),
  });
}

function settingsFor(scenario, host, ran) {
  const calls = scenario.turns
    .flatMap((turn) => turn.replies)
    .flatMap((reply) => reply.calls ?? []);
  const names = Object.keys(DATA.tools).filter((name) => calls.some((call) => call.name === name));
  const tools = Object.fromEntries(names.map((name) => [name, makeTool(name, ran)]));
  const base = { model: model.provider("first"), stopWhen: stepCountIs(9), onError() {} };
  const settings = { ...base, tools: { ...tools }, instructions: scenario.system };
  const needs = scenario.needs ?? [];
  if (needs.includes("structured")) {
    settings.output = Output.object({ schema: z.object({ name: z.string(), email: z.string() }) });
  }
  if (needs.includes("subagent")) {
    const expert = guard(host, new ToolLoopAgent({ ...base, tools }));
    const execute = async ({ task }) => (await expert.generate({ prompt: task })).text;
    settings.tools.delegate = tool({ inputSchema: z.object({ task: z.string() }), execute });
  }
  if (needs.includes("handoff")) {
    settings.tools.transfer_to_expert = tool({ inputSchema: z.object({}), execute: () => "Done" });
    settings.prepareStep = ({ stepNumber }) =>
      stepNumber > 1 ? { model: model.provider("expert") } : {};
  }
  return settings;
}

/** Gives the answer, and notes in `seen` all that the caller could see and keep. */
async function finish(started, isStructured, seen) {
  const result = await started;
  let error;
  for await (const part of result.fullStream ?? []) {
    seen.events.push(part);
    if (part.type === "error") error ??= part.error;
    if (part.type === "text-delta") seen.onText((seen.text += part.text));
  }
  // A stream that failed before its first step has no steps.
  const steps = await Promise.resolve(result.steps).catch(() => []);
  if (steps.length > 0)
    seen.messages = (await result.responseMessages) ?? (await result.response).messages;
  seen.events.push(steps);
  seen.results = steps.flatMap((step) => step.toolResults);
  if (error) throw error;
  return isStructured ? result.output : result.text;
}

async function play(turn, start, settings, history) {
  const seen = { text: "", events: [], messages: [], results: [] };
  model.script(turn.replies, new Promise((resolve) => (seen.onText = resolve)));
  // As a chat page does, this keeps the user's own words, also those that were denied.
  history.push({ role: "user", content: turn.say });
  let answer, reason;
  try {
    answer = await finish(start([...history]), settings.output, seen);
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    reason = error.verdict.reason;
    seen.events.push(error);
  }
  history.push(...JSON.parse(JSON.stringify(seen.messages)));
  assert.equal(reason, turn.blocked);
  assert.deepEqual([model.replies, model.requests.length], [[], turn.replies.length]);
  if (turn.answer) assert.deepEqual(answer, joined(turn.answer));
  if (seen.text && typeof answer === "string") assert.ok(seen.text.endsWith(answer));
  return { ...seen, answer };
}

function check(turn, seen, history, records) {
  const unlimited = { depth: null, maxArrayLength: null, maxStringLength: null };
  const shown = seen.text + inspect([seen.events, seen.answer], unlimited);
  const kept = (messages) => JSON.stringify([messages, seen.results]);
  const fromSdk = history.filter(({ role }) => role !== "user");
  for (const [whole, has, part, lacks] of [
    [model.received(), "model_got", model.received(), "model_lacks"],
    [shown, "user_saw", shown],
    [kept(history), "stored", kept(fromSdk), "stored_lacks"],
    [JSON.stringify(records), "recorded", JSON.stringify(records)],
  ]) {
    for (const text of turn[has] ?? []) assert.ok(whole.includes(text), `${has}: ${text}`);
    for (const text of [...(turn[lacks] ?? []), ...(turn.nowhere ?? [])]) {
      assert.ok(!part.includes(text), `not in ${has}: ${text}`);
    }
  }
  if (turn.points)
    assert.deepEqual(
      points(records).filter((it, i, all) => it !== all[i - 1]),
      turn.points,
    );
  if (turn.sessions) assert.equal(new Set(records.map((it) => it.session_id)).size, turn.sessions);
}

async function run(scenario, mode) {
  const lines = [`mode = '${scenario.mode ?? "enforce"}'`, "state.url = 'sqlite:state.db'"];
  for (const name of scenario.policy)
    lines.push("[[interceptor]]", `name = '${name}'`, ...DATA.policies[name]);
  const file = writePolicy(lines.join("\n"), scratch());
  const [ran, records, histories] = [[], [], {}];
  const options = {
    resolver: RESOLVERS[scenario.resolver],
    sink: (it) => records.push(it),
    log() {},
  };
  let host;
  for (const turn of scenario.turns) {
    if (scenario.policy.length > 0 && (!host || turn.restart))
      host = await Host.fromConfig(file, options);
    ran.length = records.length = 0;
    const { conversation = "chat", user } = turn;
    const wrap = (it) =>
      host ? guard(host, it, { sessionId: conversation ?? undefined, user }) : it;
    const settings = settingsFor(scenario, host, ran);
    const history = conversation ? (histories[conversation] ??= []) : [];
    const seen = await play(
      turn,
      (messages) => MODES[mode](wrap, settings, messages),
      settings,
      history,
    );
    const sorted = (calls) => calls.map((call) => JSON.stringify(call)).sort();
    assert.deepEqual(sorted(ran), sorted(turn.ran ?? []));
    check(turn, seen, history, records);
  }
}

for (const mode of Object.keys(MODES).slice(0, process.env.HOOKCELL_ALL_MODES ? undefined : 2)) {
  for (const scenario of DATA.scenarios) {
    test(`${mode}: ${scenario.name}`, { timeout: 300_000 }, () => run(scenario, mode));
  }
}
