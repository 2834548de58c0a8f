// Each test runs a program of its own, which must end by itself.

import assert from "node:assert/strict";
import { test } from "node:test";

import { policyText, runScript, writePolicy } from "./support.mjs";

const prelude = (...names) => `
  const { Host, Step } = await import("hookcell");
  const file = ${JSON.stringify(writePolicy(policyText(names)))};
  const call = (name) => Step.preToolCall("1", name, {});`;

test("a process stays for a verdict, and not for a watch or a resolver", async () => {
  const output = await runScript(`${prelude("rules")}
    const resolver = () => (console.log("asked"), new Promise((resolve) => (globalThis.kept = resolve)));
    globalThis.host = await Host.fromConfig(file, { watch: true, resolver });
    console.log((await host.session().judge(call("wire"))).verdict.reason);
    host.session().emit(call("pay")).then(() => console.log("paid"));`);
  assert.equal(output, "no_wires\nasked\n");
});

test("a process can exit while a guest runs", async () => {
  const output = await runScript(`${prelude("rogue")}
    const host = await Host.fromConfig(file);
    host.session().emit(call("spin"));
    console.log((await host.session().judge(call("count"))).proceeds);
    process.exit(0);`);
  assert.equal(output, "true\n");
});

test("a trap is a deny, whatever signal handlers are set", async () => {
  const output = await runScript(`${prelude("rogue")}
    const host = await Host.fromConfig(file, { log() {} });
    const trap = async () => console.log((await host.session().judge(call("trap"))).proceeds);
    await trap();
    for (const name of ["SIGILL", "SIGSEGV", "SIGBUS", "SIGFPE"]) process.on(name, () => process.exit(1));
    await trap();
    process.removeAllListeners("SIGILL");
    await trap();`);
  assert.equal(output, "false\nfalse\nfalse\n");
});

test("workers judge, and can be ended in the middle of a step", async () => {
  const worker = `(async () => {${prelude("rules", "rogue")}
    const { parentPort } = await import("node:worker_threads");
    let reason;
    const resolver = () => new Promise(() => parentPort.postMessage(reason));
    const host = await Host.fromConfig(file, { resolver, sink() {}, watch: true });
    reason = (await host.session().judge(call("wire"))).verdict.reason;
    host.session().judge(call("spin"));
    host.session().judge(call("pay"));
    for (;;) await host.session().judge(call("count"));
  })()`;
  const output = await runScript(`
    import { once } from "node:events";
    import { Worker } from "node:worker_threads";
    async function work() {
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
      console.log(...(await once(worker, "message")));
      await worker.terminate();
    }
    await Promise.all([work(), work()]);
    await work();
    ${prelude("rules")}
    console.log((await (await Host.fromConfig(file)).session().judge(call("wire"))).verdict.reason);`);
  assert.equal(output, "no_wires\n".repeat(4));
});

test("a host that is no longer used frees its callbacks", async () => {
  const output = await runScript(
    `${prelude("rules")}
    let isFreed = false;
    const registry = new FinalizationRegistry(() => (isFreed = true));
    await (async () => {
      const sink = () => {};
      registry.register(sink);
      await (await Host.fromConfig(file, { sink, watch: true })).session().emit(call("search"));
    })();
    while (!isFreed) await new Promise((resolve) => setTimeout(resolve, 10)).then(() => gc());
    console.log("freed");`,
    ["--expose-gc"],
  );
  assert.equal(output, "freed\n");
});
