// The table of cases that every adapter must decide alike.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Host, Step } from "hookcell";
import { parse } from "smol-toml";

import { ROOT, scratch, writePolicy } from "./support.mjs";

const TABLE = readFileSync(join(ROOT, "tests/cases/parity.toml"), "utf8");

const read = (text) => structuredClone(parse(text, { integersAsBigInt: "asNeeded" }));

/** The step that a row of the table stands for, and its target. */
function build(row) {
  const args = row.args ?? {};
  if ("startup" in row) return [Step.agentStartup(), { tools_registered: [] }];
  if ("shutdown" in row) return [Step.agentShutdown(), { reason: "completed" }];
  if ("messages" in row) return [Step.preModelCall("model", row.messages), row.messages];
  if ("result" in row) return [Step.postToolCall("1", row.tool, args, row.result), row.result];
  return [Step.preToolCall("1", row.tool, args), args];
}

for (const [index, { name, except }] of read(TABLE).case.entries()) {
  test(name, { skip: except?.node }, async () => {
    const directory = scratch();
    const [project, policy] = [join(directory, "shop"), join(directory, "policy")];
    const text = TABLE.replaceAll("{project}", project).replaceAll("{policy}", policy);
    const table = read(text);
    const { steps: rows, policy: policyName } = table.case[index];
    mkdirSync(policy);
    writeFileSync(join(policy, "approve.py"), "");
    const file = writePolicy(`audit.path = 'audit.jsonl'\n${table.policies[policyName]}`, policy);
    if (!("startup" in rows[0])) rows.unshift({ startup: true, expect: "allow" });

    const session = (await Host.fromConfig(file, { log() {} })).session("parity");
    for (const row of rows) {
      const [step, target] = build(row);
      const extensions = { hookcell: { cwd: row.cwd ?? project } };
      const outcome = await session.judge(step.withMembers({ extensions }));
      const decision = outcome.verdict.approval ? "escalate" : outcome.verdict.decision;
      assert.deepEqual([decision, outcome.verdict.reason], [row.expect, row.reason]);
      assert.equal(outcome.proceeds, ["allow", "transform"].includes(row.expect));
      if (outcome.proceeds) assert.deepEqual(outcome.target, row.target ?? target);
    }
  });
}
