import assert from "node:assert/strict";
import { test } from "node:test";

import { Blocked } from "hookcell";

import { load } from "./support.mjs";

const { host } = await load(["pii"]);
const FILLER = "All is well 😀 so far. ".repeat(20);

test("text is released early, masked and in order, wherever it is cut", async () => {
  const gate = host.session().stream("model");
  const chunks = `${FILLER}Write to pat@shop.org today. ${FILLER}`.match(/[^]{1,3}/g);
  const early = (await Promise.all(chunks.map((chunk) => gate.push(chunk)))).join("");
  const { rest, response } = await gate.finish();
  assert.match(early, /REDACTED/);
  assert.equal(early + rest, `${FILLER}Write to [REDACTED:email] today. ${FILLER}`);
  assert.equal(response.content, early + rest);
  await assert.rejects(gate.push("more"), /has ended/);
});

test("parts and tool calls are judged together", async () => {
  const gate = host.session().stream("model");
  const released = [
    ...(await gate.pushPart(0, "Is it pat@sh", "thinking")),
    ...(await gate.pushPart("answer", "Asking.")),
    ...(await gate.pushPart(0, "op.org?", "thinking")),
    ...(await gate.endPart(0)),
  ];
  await gate.pushToolCall(0, '{"city":', { id: "c1", name: "weather" });
  await gate.pushToolCall(0, '"Oslo"}');
  const { parts, response } = await gate.finish([], "tool_calls");
  const textOf = (part) =>
    [...released, ...parts]
      .filter((it) => it.part === part)
      .map((it) => it.text)
      .join("");
  assert.deepEqual([textOf(0), textOf("answer")], ["Is it [REDACTED:email]?", "Asking."]);
  assert.deepEqual(response.tool_calls, [{ id: "c1", name: "weather", args: { city: "Oslo" } }]);
});

test("nothing is released after a deny", async () => {
  const { host } = await load(["pii"], {
    interceptors: [() => ({ decision: "deny", reason: "no" })],
  });
  const gate = host.session().stream("model");
  await assert.rejects(gate.push(FILLER), Blocked);
  await assert.rejects(gate.finish(), Blocked);
});

test("a stream that breaks off is recorded", async () => {
  const controller = new AbortController();
  const gate = host.session().stream("model", { signal: controller.signal });
  await gate.push("Hello");
  controller.abort();
  await assert.rejects(gate.push("more"), { name: "AbortError" });
  assert.equal((await gate.abort()).verdict.reason, "host_error:streaming_unsupported");
  assert.throws(() => host.session().stream("model", { holdBack: -1 }), RangeError);
});
