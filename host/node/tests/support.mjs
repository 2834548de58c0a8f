import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Host } from "hookcell";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
export const ROOT = join(PACKAGE, "../..");
process.env.HOOKCELL_CACHE_DIR = join(ROOT, "target/test-cache");

const ROGUE = join(ROOT, "target/guests/wasm32-unknown-unknown/release/rogue.wasm");
const PIECES = {
  pii: "source = 'builtin:pii'",
  paths: "source = 'builtin:path-guard'",
  shell: "source = 'builtin:shell-guard'",
  budget: "source = 'builtin:budget'\ngrant.state = true\nsettings.limit = [{ calls = 1 }]",
  rogue: `source = '${ROGUE}'\ntimeout_ms = 60000`,
  rules: `source = 'builtin:rules'
    [[interceptor.settings.rule]]
    when = 'point == "pre_tool_call" && tool == "wire"'
    verdict = { decision = 'deny', reason = 'no_wires' }
    [[interceptor.settings.rule]]
    when = 'point == "pre_tool_call" && tool == "pay"'
    verdict = { decision = 'deny', reason = 'ask', approval = {} }
    [[interceptor.settings.rule]]
    when = 'point == "pre_tool_call" && tool == "deploy"'
    verdict = { decision = 'transform', transform = { path = '$target.dry', value = true } }`,
};

const scratchRoot = mkdtempSync(join(tmpdir(), "hookcell-node-"));
process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));

export const scratch = () => mkdtempSync(join(scratchRoot, "test-"));

export const policyText = (names, top = "") =>
  top + names.map((name) => `\n[[interceptor]]\n${PIECES[name]}`).join("");

export function writePolicy(text, directory = scratch()) {
  const file = join(directory, "hookcell.toml");
  writeFileSync(file, text);
  return file;
}

/** A host with the named interceptors, and the lists that its records and log lines go to. */
export async function load(names, { top, ...options } = {}) {
  const [records, lines] = [[], []];
  const file = writePolicy(policyText(names, top));
  const defaults = { sink: (one) => records.push(one), log: (one) => lines.push(one) };
  return { host: await Host.fromConfig(file, { ...defaults, ...options }), file, records, lines };
}

export const points = (records) => records.map((record) => record.interception_point);

/** Runs an ES module in a process of its own, and gives its output. It must exit with 0. */
export async function runScript(source, flags = []) {
  const args = [...flags, "--input-type=module", "--eval", source];
  const options = { cwd: PACKAGE, timeout: 300_000 };
  return (await promisify(execFile)(process.execPath, args, options)).stdout;
}

export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}
