import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as hookcell from "hookcell";
import { Blocked, Host, LoadError, Step } from "hookcell";

import { load, points, policyText, scratch, until, writePolicy } from "./support.mjs";

const call = (name, args = {}) => Step.preToolCall("1", name, args);

test("import and require give the same classes", () => {
  const required = createRequire(import.meta.url)("hookcell");
  assert.ok(Object.keys(required).includes("Blocked"));
  for (const name of Object.keys(required)) assert.equal(hookcell[name], required[name], name);
});

test("emit gives the rewritten target, and a deny rejects", async () => {
  const session = (await load(["rules", "pii"])).host.session("one");
  const input = await session.emit(Step.input("I am pat@shop.org"));
  assert.deepEqual(input, { content: "I am [REDACTED:email]", role: "user" });
  await assert.rejects(session.emit(call("wire")), (error) => {
    assert.ok(error instanceof Blocked);
    assert.deepEqual([error.verdict.reason, error.record.session_id], ["no_wires", "one"]);
    return true;
  });
  const outcome = await session.judge(call("wire"));
  assert.equal(outcome.proceeds, false);
  assert.throws(() => outcome.target, Blocked);
});

test("run emits the start and the end, also after an error", async () => {
  const { host, records } = await load(["pii"]);
  assert.equal(await host.session().run(() => 7), 7);
  const failing = host.session().run(() => Promise.reject(new RangeError("no")));
  await assert.rejects(failing, RangeError);
  const pair = ["agent_startup", "agent_shutdown"];
  assert.deepEqual(points(records), [...pair, ...pair]);
});

test("a stored session keeps its budget and numbering for another host", async () => {
  const state = `sqlite:${join(scratch(), "state.db")}`;
  const turn = async () => {
    const { host } = await load(["budget"], { state });
    return host.storedSession("chat").run((session) => session.judge(call("search")));
  };
  const [first, second] = [await turn(), await turn()];
  assert.deepEqual([first.proceeds, first.record.sequence], [true, 1]);
  assert.deepEqual([second.verdict.reason, second.record.sequence], ["budget_exceeded", 3]);
});

test("interceptors are told who is asking, and where", async () => {
  let seen;
  const look = (context) => ((seen = context), { decision: "allow" });
  const { host } = await load(["pii"], { interceptors: [look] });
  const user = { id: "kim", roles: ["admin"] };
  const session = host.session("one", {
    user,
    cwd: "/srv/shop",
    extensions: { shop: { tier: 2 } },
  });
  await session.emit(call("search"));
  assert.deepEqual([seen.actor.id, seen.actor.roles], ["kim", ["admin"]]);
  assert.deepEqual(
    [seen.extensions.hookcell.cwd, seen.extensions.shop],
    ["/srv/shop", { tier: 2 }],
  );

  const outcome = await host.judge({ ...seen, extensions: undefined, sequence: 9 });
  assert.deepEqual([outcome.proceeds, outcome.record.sequence], [true, 9]);
  assert.equal((await host.judge(Buffer.from("{"))).proceeds, false);
});

test("overlapping steps each get their own number and target", async () => {
  const session = (await load(["pii"])).host.session();
  const texts = Array.from({ length: 200 }, (_, index) => `text ${index}`);
  const outcomes = await Promise.all(texts.map((text) => session.judge(Step.input(text))));
  assert.deepEqual(
    outcomes.map((one) => one.target.content),
    texts,
  );
  assert.equal(new Set(outcomes.map((one) => one.record.sequence)).size, texts.length);
});

test("mistakes are named", async () => {
  await assert.rejects(Host.fromConfig(join(scratch(), "none.toml")), LoadError);
  await assert.rejects(Host.default({ resolvers() {} }), /no option "resolvers"/);
  await assert.rejects(Host.default({ sink: "log.txt" }), /sink must be a function/);
  const { host } = await load(["pii"]);
  assert.throws(() => host.session("one", { users: "kim" }), /no option "users"/);
  assert.throws(() => host.session("one", { extensions: { hookcell: {} } }), TypeError);
  assert.throws(() => host.storedSession(), TypeError);
  await assert.rejects(host.session().emit("text"), /a step is needed/);
});

test("a reload that fails leaves the old policy in force", async () => {
  const file = writePolicy(policyText(["pii"]));
  const host = await Host.fromConfig(pathToFileURL(file), { log() {} });
  writeFileSync(file, policyText(["rules"]));
  await host.reload();
  writeFileSync(file, "[[");
  await assert.rejects(host.reload(), LoadError);
  assert.equal((await host.session().judge(call("wire"))).verdict.reason, "no_wires");
});

test("a watched policy follows its file", async () => {
  const { host, file, lines } = await load(["pii"], { watch: true });
  writeFileSync(file, policyText(["rules"]));
  await until(() => lines.some((line) => line.text.includes("reloaded")));
  assert.equal((await host.session().judge(call("wire"))).proceeds, false);
});

test("a signal stops a guest, while the event loop goes on", async () => {
  const { host, records } = await load(["rogue"]);
  const [session, controller] = [host.session(), new AbortController()];
  const spinning = session.emit(call("spin"), { signal: controller.signal });
  await host.session().emit(call("count"));
  controller.abort(new RangeError("enough"));
  await assert.rejects(spinning, RangeError);
  await session.emit(call("count"));
  assert.equal(records.length, 2);
  await assert.rejects(Host.default({ signal: controller.signal }), RangeError);
});
