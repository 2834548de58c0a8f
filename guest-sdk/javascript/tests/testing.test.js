// What tests/languages/sameness cannot compare with the sandbox.

import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";

import { Verdict } from "hookcell";
import { postJson } from "hookcell/http";
import { HostError, load, toolCall, userInput } from "hookcell/testing";

import { computed } from "./fixtures/common.cjs";
import limits from "./fixtures/limits.json";
import { explode, Size } from "./fixtures/typed";

const say = (value) => Verdict.allow().withReason(String(value));

test("imports work as in a build", () => {
  assert.deepEqual([computed, limits.max, Size.Large], [1, 2, 3]);
});

test("an outcome has all of the verdict, and the log", () => {
  const intercept = () => {
    console.log("asking", { n: 1 });
    const asked = Verdict.escalate("ask", undefined, { who: "ops" });
    return asked.withWarning("w", "m").withEvidence({ artefact: "a" });
  };
  assert.deepEqual(load({ intercept }).run(toolCall("t", { n: 1 })), {
    decision: "escalate",
    reason: "ask",
    message: undefined,
    target: { n: 1 },
    warnings: [{ reason: "w", message: "m" }],
    labels: [],
    evidence: { artefact: "a" },
    details: { who: "ops" },
    log: ['asking {"n":1}'],
    requests: [],
  });
});

test("another point is allowed unasked", () => {
  const guard = load({ points: ["output"], intercept: () => Verdict.deny("no") });
  assert.equal(guard.run(userInput("a")).decision, "allow");
});

test("a rewrite keeps the rest, and leaves the step alone", () => {
  const args = { wide: 2n ** 70n, half: "\ud83d", text: "a" };
  const intercept = (context) => context.rewriteStrings((text) => text.toUpperCase());
  const { target } = load({ needs: ["transform"], intercept }).run(toolCall("t", args));
  assert.deepEqual(target, { ...args, text: "A" });
  assert.equal(args.text, "a");
});

test("the guard's own error comes through, with its line in the TypeScript", () => {
  const guard = load({ intercept: explode });
  assert.throws(() => guard.run(userInput("a")), { message: "boom", stack: /typed\.ts:6:/ });
});

test("a broken rule names the cause and the author's line", () => {
  const misread = (context) => context.get("target/a");
  const guard = load({ intercept: (context) => misread(context) });
  assert.throws(() => guard.run(userInput("a")), HostError);
  assert.throws(() => guard.run(userInput("a")), { stack: /with `\/`.*at misread /s });
});

test("settings and the definition are checked", () => {
  const plugin = { configure: (settings) => settings.number("max", 1), intercept: say };
  assert.throws(() => load(plugin, { mxa: 1 }), /unknown setting `mxa`/);
  assert.throws(() => load(plugin, { max: "1" }), /must be a number/);
  assert.throws(() => load({ ...plugin, need: [] }), /unknown `need`/);
  assert.throws(() => load({ ...plugin, needs: ["files"] }), /a directory as `files`/);
});

test("Node's globals are back after a call, also one that failed", async () => {
  const globals = () => [globalThis.process, console, Promise, Promise.prototype.then, Math.random];
  const before = globals();
  assert.throws(() => load({ intercept: () => globalThis.process.pid }).run(userInput("")), TypeError);
  assert.deepEqual(globals(), before);
  assert.equal(await Promise.resolve(1).then((one) => one + 1), 2);
});

test("a missing command cannot pass for a missing annotation", () => {
  process.env.HOOKCELL_BIN = "/no/such/hookcell";
  const careless = (context) => {
    try {
      return say(context.get("/extensions/hookcell/tool"));
    } catch {
      return Verdict.allow();
    }
  };
  assert.throws(() => load({ intercept: careless }).run(toolCall("Bash")), /put it on PATH/);
  load({ intercept: (context) => say(context.labels()) }).run(toolCall("Bash"));
});

test("only global state is shared, and it expires on the dot", () => {
  const intercept = ({ sessionState, globalState }) =>
    say([sessionState.increment("n"), globalState.expiring(60_000).increment("n")]);
  const guard = load({ needs: ["state"], intercept });
  const steps = [["a", 0], ["b", 59_999], ["a", 1], ["a", 0]];
  const counts = steps.map(([session, wait]) => {
    const { reason } = guard.run(userInput(""), { session });
    guard.advance(wait);
    return reason;
  });
  assert.deepEqual(counts, ["1,1", "1,2", "2,3", "3,1"]);
});

test("what `configure` returns lasts only for one session, and until a failure", () => {
  const guard = load({
    configure: () => ({ calls: 0 }),
    intercept: ({ tool }, config) => (tool === "count" ? say(++config.calls) : undefined),
  });
  const count = (session) => guard.run(toolCall("count"), { session }).reason;
  assert.deepEqual(["a", "a", "b"].map(count), ["1", "2", "1"]);
  assert.throws(() => guard.run(toolCall("fail"), { session: "a" }), /returned undefined/);
  assert.deepEqual(["a", "b"].map(count), ["1", "2"]);
});

test("state has a quota", () => {
  const intercept = ({ sessionState }) => {
    for (let key = 0; key < 256; key++) {
      sessionState.compareAndSwap(String(key), undefined, "v".repeat(65536));
    }
  };
  assert.throws(() => load({ needs: ["state"], intercept }).run(userInput("")), /quota/);
});

const SERVICE = "https://service.test/score";
const post = () => postJson(SERVICE, { text: "é".repeat(5000) }, { "X-Kind": "a" });

test("each request gets the next reply, and is shown", () => {
  const guard = load({ intercept: () => say([post(), post()]) });
  const { reason, requests } = guard.run(userInput(""), { http: [{ reply: 1 }, { reply: 2 }] });
  assert.equal(reason, "1,2");
  const [{ url, headers, body }] = requests;
  assert.deepEqual([url, headers["x-kind"], body], [SERVICE, "a", { text: "é".repeat(5000) }]);
  for (const [http, cause] of [
    [[{ reply: 1 }], /has no reply/],
    [[{ reply: 1 }, { reply: 2 }, { reply: 3 }], /no request came for 1/],
    [[{ replay: 1 }], /unknown `replay`/],
  ]) {
    assert.throws(() => guard.run(userInput(""), { http }), cause);
  }
});

test("a guard cannot allow after an outage, post while it starts, or post without end", () => {
  const careless = () => {
    try {
      for (;;) post();
    } catch {
      return Verdict.allow();
    }
  };
  const run = (http) => load({ intercept: careless }).run(userInput(""), { http });
  assert.throws(() => run([{ down: true }]), /got no reply/);
  assert.throws(() => run(Array(17).fill({ reply: 1 })), /http_requests/);
  assert.throws(() => load({ configure: careless, intercept: careless }), /outside `intercept`/);
});
