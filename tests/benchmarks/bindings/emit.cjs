// Times emissions from Node for `just bench`: `emit.cjs POLICY CALLS`. It speaks as emit.py does.
const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const process = require("node:process");
const { createInterface } = require("node:readline");

const { Host, Step } = require("hookcell");

const BATCH = 16;

async function main(policy, file) {
  const session = (await Host.fromConfig(policy)).session("s");
  const calls = JSON.parse(readFileSync(file, "utf8"));
  const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  let count = 0;
  while (!(await requests.next()).done) {
    const times = [];
    while (times.length < BATCH) {
      const args = calls[count++ % calls.length];
      const start = process.hrtime.bigint();
      const target = await session.emit(Step.preToolCall("call-1", "Bash", args));
      times.push(Number(process.hrtime.bigint() - start));
      assert.equal(target.command, args.command);
    }
    process.stdout.write(`${JSON.stringify(times)}\n`);
  }
}

main(...process.argv.slice(2));
