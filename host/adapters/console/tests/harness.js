// The real binary in a scratch home, and a real browser.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const target = fileURLToPath(new URL("../../../../target/", import.meta.url));
const binary = process.env.HOOKCELL ?? join(target, "debug/hookcell");
const CONFIG = ["--config", "hookcell.toml"];
const PATIENCE_MS = 120_000;

export const DESKTOP = { width: 1200, height: 900 };
export const PHONE = { width: 375, height: 740 };

const which = ["-c", 'command -v "${CHROMIUM:-chromium}"'];
const browser = await chromium.launch({
  executablePath: execFileSync("sh", which, { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** A context as JSON text. `args` is text too, so that a test can give any number exactly. */
export function toolCall(tool, args, { session = randomUUID(), agent = "support-bot" } = {}) {
  const envelope = JSON.stringify({
    spec: "agent-hooks/0.1",
    interception_point: "pre_tool_call",
    timestamp: new Date().toISOString(),
    sequence: 0,
    agent: { id: agent, framework: "test" },
    session: { id: session },
  });
  const call = `{"id":"${randomUUID()}","name":${JSON.stringify(tool)},"args":${args}}`;
  return `${envelope.slice(0, -1)},"tool_call":${call},"target":${args}}`;
}

/** A directory with a policy, and the processes and pages that use it. */
export class Site {
  dir = mkdtempSync(join(tmpdir(), "hookcell-console-"));
  #tokens = new Map();
  #options = {
    cwd: this.dir,
    env: {
      HOME: this.dir,
      XDG_CACHE_HOME: join(target, "console-cache"),
      // A debug build serves these files, and not those that it was compiled with.
      HOOKCELL_CONSOLE_DIR: fileURLToPath(new URL("../dist", import.meta.url)),
    },
  };

  constructor(policy) {
    writeFileSync(join(this.dir, "hookcell.toml"), policy);
  }

  /** Runs a command to its end, and gives its output, also if it reports a deny. */
  run(args, input) {
    try {
      return execFileSync(binary, [...CONFIG, ...args], {
        ...this.#options,
        input,
        encoding: "utf8",
        stdio: "pipe",
      }).trim();
    } catch (error) {
      if (error.status === 1) return error.stdout.trim();
      throw error;
    }
  }

  async #start(args) {
    this.server = spawn(binary, [...CONFIG, ...args], {
      ...this.#options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const lines = createInterface(this.server.stdout)[Symbol.asyncIterator]();
    return async () => (await lines.next()).value ?? assert.fail("the server did not start");
  }

  async startConsole() {
    const nextLine = await this.#start(["console", "--listen", "127.0.0.1:0"]);
    this.url = await nextLine();
    return this;
  }

  async startService() {
    const free = "127.0.0.1:0";
    const nextLine = await this.#start(["serve", "--listen", free, "--console", free]);
    this.service = await nextLine();
    this.url = await nextLine();
    return this;
  }

  async stop() {
    if (this.server.kill("SIGKILL")) await once(this.server, "exit");
    rmSync(this.dir, { recursive: true, force: true });
  }

  token(name) {
    if (!this.#tokens.has(name))
      this.#tokens.set(name, this.run(["console", "token", "add", name]));
    return this.#tokens.get(name);
  }

  /** Gives the service's answer as text, once it comes. */
  async emit(context, signal) {
    const headers = { "Content-Type": "application/json" };
    const request = { method: "POST", headers, body: context, signal };
    return (await fetch(`${this.service}/v1/emit`, request)).text();
  }

  /** Emits a step that will wait for a person. The test's end withdraws it. */
  async ask(t, tool, args, names = {}) {
    const session = names.session ?? randomUUID();
    const asker = new AbortController();
    const withdraw = () => asker.abort();
    t.after(withdraw);
    const answer = this.emit(toolCall(tool, args, { ...names, session }), asker.signal);
    answer.catch(() => {});
    const headers = { Authorization: `Bearer ${this.token("dana")}` };
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline;) {
      const { approvals } = await (await fetch(`${this.url}/api/approvals`, { headers })).json();
      const question = approvals.find(({ request }) => request.context.session.id === session);
      if (question) return { id: question.id, answer, withdraw };
      const early = await Promise.race([answer, new Promise((wake) => setTimeout(wake, 50))]);
      assert.equal(early, undefined, "nobody was asked");
    }
    assert.fail("the question never appeared");
  }

  /** Opens a page. The test fails if it throws, breaks the CSP or loads from elsewhere. */
  async visit(t, path, options = {}) {
    const page = await browser.newPage({ viewport: DESKTOP, locale: "en-GB", ...options });
    page.setDefaultTimeout(PATIENCE_MS);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content.Security/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (sent) => sent.url().startsWith(this.url) || faults.push(sent.url()));
    t.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(this.url + path);
    return page;
  }

  /** Opens a page, and signs in by keyboard. */
  async open(t, path, { as = "dana", ...options } = {}) {
    const token = this.token(as);
    const page = await this.visit(t, path, options);
    await page.getByLabel("Your token").fill(token);
    await page.keyboard.press("Enter");
    await sees(page.getByRole("banner"), as);
    return page;
  }
}

export function sees(scope, text) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export function button(scope, name) {
  return scope.getByRole("button", { name });
}
