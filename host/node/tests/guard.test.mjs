// Guarded functions, and values that are not plain JSON. The commands are text: nothing runs them.

import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { inspect } from "node:util";

import { Blocked, Step, ToolError } from "hookcell";

import { load } from "./support.mjs";

const { host, records, lines } = await load(["rules", "pii", "shell"]);
const session = host.session();
const result = (value) => session.guard(() => value, { name: "lookup" })();

test("a denied call does not run, whether its arguments are an object or named", async () => {
  const bash = () => assert.fail("it ran");
  const command = "git reset --hard";
  await assert.rejects(session.guard(bash)({ command }), Blocked);
  await assert.rejects(session.guard(bash, { parameters: ["command"] })(command), Blocked);
  await assert.rejects(session.guard(bash)(command), /have no names/);
  await assert.rejects(session.guard(bash)({}, command), /have no names/);
  assert.throws(() => session.guard(() => {}), /has no name/);
});

test("a method keeps its receiver, and gets rewritten and excluded arguments", async () => {
  const [when, db] = [new Date(0), new WeakMap()];
  const site = {
    deploy(args) {
      this.got = args;
    },
  };
  site.deploy = session.guard(site.deploy, { exclude: ["db"] });
  await site.deploy({ when, db, dry: false });
  assert.ok(site.got.dry === true && site.got.when === when && site.got.db === db);

  const deploy = session.guard((stage, dry) => [stage, dry], {
    name: "deploy",
    parameters: ["stage", "dry"],
  });
  assert.deepEqual(await deploy("a", false), ["a", true]);
});

test("an argument that a transform adds is not lost silently", async () => {
  const transform = { path: "$target", value: { stage: "a", dry: true } };
  const { host } = await load(["pii"], {
    interceptors: [() => ({ decision: "transform", transform })],
  });
  const deploy = () => assert.fail("it ran");
  await assert.rejects(
    host.session().guard(deploy, { parameters: ["stage"] })("a"),
    /added an argument/,
  );
});

test("a host's guard finds the session of each concurrent run", async () => {
  const search = host.guard(async function search() {});
  await assert.rejects(search(), /inside `session.run/);
  await Promise.all(["a", "b"].map((id) => host.session(id).run(() => search())));
  for (const id of ["a", "b"]) assert.equal(records.filter((it) => it.session_id === id).length, 4);
});

test("an exception is judged with its causes", async () => {
  const raise = (error) => session.guard(() => Promise.reject(error), { name: "lookup" })();
  const harmless = new RangeError("no such row");
  await assert.rejects(raise(harmless), (error) => error === harmless);
  const secret = new Error("pat@shop.org");
  const errors = [
    new Error("no", { cause: secret }),
    new AggregateError([secret]),
    { to: secret.message },
  ];
  for (const error of errors) {
    await assert.rejects(raise(error), (thrown) => {
      assert.ok(thrown instanceof ToolError);
      assert.match(thrown.message, /REDACTED:email/);
      assert.doesNotMatch(inspect(thrown), /pat@/);
      return true;
    });
  }
});

test("values get a JSON form that shows their content", async () => {
  const given = {
    big: 2n ** 70n,
    date: new Date(0),
    map: new Map([[1, new Set(["a"])]]),
    bytes: Buffer.from("né"),
    ratio: NaN,
    url: new URL("https://shop.example/a"),
    missing: undefined,
    half: "\ud83d",
    ...JSON.parse('{"__proto__": 1}'),
  };
  assert.deepEqual(await session.emit(Step.preToolCall("1", "save", given)), {
    big: 2n ** 70n,
    date: "1970-01-01T00:00:00.000Z",
    map: { 1: ["a"] },
    bytes: "né",
    ratio: "NaN",
    url: "https://shop.example/a",
    half: "\ud83d",
    ["__proto__"]: 1,
  });
  assert.equal(await result(given), given);
  assert.equal(await result(undefined), undefined);
});

test("a mask reaches into maps and bytes, and leaves the rest as it was", async () => {
  const binary = (text) =>
    Buffer.concat([Buffer.of(0xff, 0), Buffer.from(` ${text} `), Buffer.of(0x80)]);
  const made = (text) => ({
    id: 7n,
    at: new Date(0),
    text: Buffer.from(`é ${text}`),
    file: binary(text),
  });
  assert.deepEqual(await result(made("pat@shop.org")), made("[REDACTED:email]"));
  assert.deepEqual(await result(new Map([["to", "pat@shop.org"]])), { to: "[REDACTED:email]" });
});

test("a value whose content cannot be shown is denied and recorded", async () => {
  const cycle = {};
  cycle.self = cycle;
  const deep = Array.from({ length: 100_000 }).reduce((inner) => [inner], []);
  const clash = new Map([
    [1, "a"],
    ["1", "b"],
  ]);
  const hidden = [Promise.resolve(1), new Response("a"), Readable.from(["a"]), ["a"].values()];
  for (const value of [cycle, deep, clash, ...hidden]) {
    const [recorded, logged] = [records.length, lines.length];
    await assert.rejects(result({ value }), Blocked);
    assert.equal(records.length, recorded + 2);
    assert.match(lines[logged].text, /has no JSON form/);
  }
});
