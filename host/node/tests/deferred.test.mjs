// Deferred questions, who answered, and what the model is told of rewrites.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { Host, Step } from "hookcell";

import { ROOT, load, writePolicy } from "./support.mjs";

const pay = () => Step.preToolCall("1", "pay", { amount: 900 });

test("a pending question is told from a deny, and its retry passes once", async () => {
  const top = "state.url = 'sqlite:state.db'\napproval.resolver = 'deferred'";
  const { host, file } = await load(["rules"], { top });
  const session = host.session("s");
  assert.equal((await session.judge(Step.preToolCall("1", "wire", {}))).question, undefined);
  const { question } = await session.judge(pay());
  await assert.rejects(session.emit(pay()), { name: "Blocked", question });

  const options = { cwd: dirname(file), env: { HOME: dirname(file) } };
  execFileSync(join(ROOT, "target/debug/hookcell"), ["approvals", "approve", question], options);
  assert.deepEqual(await session.emit(pay()), { amount: 900 });
  assert.equal((await session.judge(pay())).proceeds, false);
});

test("the log names whom a resolver names", async () => {
  const resolver = (request) => request.approve().by("dana");
  const { host, file } = await load(["rules"], { top: "audit.path = 'log'", resolver });
  await host.session("s").emit(pay());
  const last = readFileSync(join(dirname(file), "log"), "utf8")
    .trim()
    .split("\n")
    .at(-1);
  assert.deepEqual(JSON.parse(last).approval, { by: "dana" });
});

test("each guard that masks a result has a message", async () => {
  const guards = ["secrets", "pii"].map((name) => `[[interceptor]]\nsource = 'builtin:${name}'\n`);
  const host = await Host.fromConfig(writePolicy(guards.join("")));
  const leak = "pat@shop.org postgres://app:hunter2x9Q@db/app";
  const { messages } = await host.session().judge(Step.postToolCall("1", "read", {}, leak));
  assert.deepEqual(
    messages.map((line) => line.split(" ")[0]),
    ["secrets", "pii"],
  );
});
