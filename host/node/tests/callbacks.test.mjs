import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";

import { Step } from "hookcell";

import { load, until } from "./support.mjs";

const PAY = Step.preToolCall("1", "pay", { amount: 900 });
const fail = () => {
  throw new RangeError("pat@shop.org");
};

async function pay(options) {
  const { host, ...rest } = await load(["rules"], options);
  return { outcome: await host.session().judge(PAY), ...rest };
}

test("a resolver approves, replaces and rejects", async () => {
  const approved = await pay({ resolver: async (request) => request.approve() });
  assert.deepEqual(approved.outcome.target, { amount: 900 });
  const halved = await pay({
    resolver: (it) => it.replace(it.target.amount / 2, "$target.amount"),
  });
  assert.deepEqual(halved.outcome.target, { amount: 450 });
  const rejected = await pay({ resolver: (request) => request.reject("Too much.") });
  assert.throws(() => rejected.outcome.target, /Too much/);
});

test("a resolver or sink that fails denies, and its message is kept nowhere", async () => {
  const approve = (request) => request.approve();
  for (const options of [
    { resolver: fail },
    { resolver: () => true },
    { resolver: approve, sink: fail },
  ]) {
    const { outcome, records, lines } = await pay(options);
    assert.equal(outcome.proceeds, false);
    assert.doesNotMatch(JSON.stringify([outcome, records, lines]), /pat@/);
  }
});

test("a resolver is told when its time is up", async () => {
  let signal;
  const resolver = (request) =>
    new Promise((resolve) => {
      const timer = setTimeout(() => resolve(request.approve()), 600_000);
      signal = request.signal;
      if (signal.aborted) clearTimeout(timer);
      signal.addEventListener("abort", () => clearTimeout(timer));
    });
  const { outcome } = await pay({ top: "approval.timeout_ms = 500", resolver });
  assert.deepEqual([outcome.proceeds, signal?.aborted ?? true], [false, true]);
});

test("callbacks run in the context of the step's caller", async () => {
  const [request, seen] = [new AsyncLocalStorage(), []];
  const resolver = (asked) => (
    seen.push([asked.context.session.id, request.getStore()]),
    asked.approve()
  );
  const { host } = await load(["rules"], { resolver });
  await Promise.all(["a", "b"].map((id) => request.run(id, () => host.session(id).emit(PAY))));
  assert.deepEqual(seen.sort(), [
    ["a", "a"],
    ["b", "b"],
  ]);
});

test("a native interceptor sees the others' rewrites, and is recorded by name", async () => {
  const shout = async ({ target }) => ({
    decision: "transform",
    transform: { path: "$target.content", value: target.content.toUpperCase() },
  });
  const { host, records } = await load(["pii"], {
    interceptors: [{ intercept: shout, at: ["input"] }],
  });
  const session = host.session();
  assert.equal((await session.emit(Step.input("to pat@shop.org"))).content, "TO [REDACTED:EMAIL]");
  assert.match(JSON.stringify(records), /"shout"/);
  assert.equal((await session.emit(Step.output("quiet"))).content, "quiet");
});

test("a native interceptor that fails denies, unless it may be passed over", async () => {
  const judge = async (interceptor, options) => {
    const { host, lines } = await load(["pii"], { interceptors: [interceptor], ...options });
    return { outcome: await host.session().judge(PAY), lines };
  };
  const hangs = { intercept: () => new Promise(() => {}), timeoutMs: 20 };
  for (const interceptor of [fail, () => {}, () => ({ decision: "yes" }), hangs]) {
    const { outcome, lines } = await judge(interceptor);
    assert.equal(outcome.proceeds, false);
    assert.doesNotMatch(JSON.stringify([outcome, lines]), /pat@/);
  }
  const { outcome, lines } = await judge(
    { intercept: fail, onError: "continue" },
    { guestLogs: true },
  );
  assert.deepEqual([outcome.proceeds, outcome.notices.length], [true, 1]);
  await until(() =>
    lines.some((line) => line.guest === "fail" && line.text.includes("RangeError")),
  );
});
