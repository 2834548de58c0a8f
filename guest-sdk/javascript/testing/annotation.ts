// Asks the `hookcell` command what its catalogue of tools says of a call.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";

import type { Json } from "../src/text.js";
import { find } from "./json.js";

export const ANNOTATION = ["extensions", "hookcell", "tool"];

// A resolver is shown the context as interceptors see it. This one only saves its question.
const POLICY = `
[approval]
resolver = "command"
command = ["tee", "question.json"]

[[interceptor]]
source = "builtin:rules"
settings.rule = [{ verdict = { decision = "deny", approval = {} } }]
`;

/** The context's `extensions.hookcell.tool`, under these `[[tool]]` tables. */
export function annotation(context: Json, tools: readonly object[]): Json | undefined {
  const program = process.env.HOOKCELL_BIN || "hookcell";
  const tables = tools.flatMap((tool) => [
    "[[tool]]",
    ...Object.entries(tool).map((member) => member.map((part) => JSON.stringify(part)).join(" = ")),
  ]);
  const scratch = mkdtempSync(join(tmpdir(), "hookcell-"));
  try {
    const [config, question] = [join(scratch, "hookcell.toml"), join(scratch, "question.json")];
    writeFileSync(config, [POLICY, ...tables].join("\n"));
    const { error, pid, stdout, stderr } = spawnSync(program, ["--config", config, "eval"], {
      input: JSON.stringify(context),
      encoding: "utf8",
    });
    if (!pid) {
      throw new Error(
        `the tool's annotation comes from \`${program}\`, which cannot be run (${error?.message}): put it on PATH, or name it in HOOKCELL_BIN`,
      );
    }
    if (!existsSync(question)) {
      throw new Error(`\`${program}\` gave no annotation for the tool: ${(stderr || stdout).trim()}`);
    }
    return find(JSON.parse(readFileSync(question, "utf8")), ["context", ...ANNOTATION]);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
