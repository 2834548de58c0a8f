// Hookcell's plugin for OpenCode. `hookcell install opencode` wrote this file, and replaces any edit.
//
// It decides nothing: it passes each event to the command below, and applies the reply.
// Nothing may throw while it loads, since OpenCode would go on without it and without a word.

import { execFile } from "node:child_process";
import { isMainThread } from "node:worker_threads";

const HOOK = { command: "", timeoutSeconds: 0 };

const REPLY_MEMBERS = ["allow", "block", "target", "message", "notice"];
// How much text each cache keeps. It is more than a model's context holds, so a conversation fits.
const CACHE_CHARACTERS = 8_000_000;
// What an entry counts for besides its text.
const ENTRY_CHARACTERS = 200;
// OpenCode puts this and the call's arguments before the text of an attached file.
const ATTACHED = "Called the Read tool with the following input: ";

/** Resolves to the hook's reply, and rejects if there is none. */
function runHook(event) {
  const timeout = HOOK.timeoutSeconds * 1000;
  const options = { cwd: event.directory, timeout, killSignal: "SIGKILL", maxBuffer: Infinity };
  return new Promise((resolve, reject) => {
    const hook = execFile("/bin/sh", ["-c", HOOK.command], options, (error, stdout, stderr) => {
      const reply = error ? undefined : parseReply(stdout);
      if (reply) resolve(reply);
      else if (!error) reject(new Error(stdout ? "its reply is not understood" : "it gave no reply"));
      else if (error.killed) reject(new Error(`it took more than ${HOOK.timeoutSeconds} seconds`));
      else reject(new Error(`it ended with ${error.signal ?? error.code}. ${stderr.slice(0, 1000)}`));
    });
    // A hook that ends before it has read the event is reported above.
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(event));
  });
}

/** A reply must say whether the step goes ahead. A program file that is empty also exits with 0. */
function parseReply(text) {
  const reply = parseJson(text);
  const decides = reply?.allow === true || typeof reply?.block === "string";
  return decides && Object.keys(reply).every((key) => REPLY_MEMBERS.includes(key)) ? reply : undefined;
}

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** OpenCode keeps its own reference to the object, so it would ignore a new one. */
function overwrite(object, replacement) {
  for (const key of Object.keys(object)) delete object[key];
  Object.defineProperties(object, Object.getOwnPropertyDescriptors(replacement));
}

/** A map that forgets the entries that were used longest ago, once it holds too much text. */
class Cache {
  /** In the order of their use. */
  #entries = new Map();
  #characters = 0;

  get(key) {
    const entry = this.#entries.get(key);
    if (this.#entries.delete(key)) this.#entries.set(key, entry);
    return entry?.value;
  }

  /** `text` is the part of the key or the value that may be long. */
  set(key, value, text) {
    this.delete(key);
    const characters = text.length + ENTRY_CHARACTERS;
    for (const oldest of this.#entries.keys()) {
      if (this.#characters + characters <= CACHE_CHARACTERS) break;
      this.delete(oldest);
    }
    this.#entries.set(key, { value, characters });
    this.#characters += characters;
  }

  delete(key) {
    this.#characters -= this.#entries.get(key)?.characters ?? 0;
    this.#entries.delete(key);
  }
}

/** The guard of one working directory. An output that its caches have forgotten is judged again. */
class Guard {
  /** By id: the promise of its root session, once that has been started. */
  #sessions = new Map();
  /** By call id: what the model is told of a rewritten call, until the result comes. */
  #callMessages = new Cache();
  /** By part id: what the model gets of an output that had no after hook. */
  #lateOutputs = new Cache();
  /** Our own errors. They come back as the outputs of failed tools, and need no verdict. */
  #refusals = new Cache();

  constructor(client, directory) {
    this.client = client;
    this.directory = directory;
  }

  #tell(message) {
    this.client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    // The terminal interface runs plugins in a worker, and printing would garble its screen.
    if (isMainThread) console.error(message);
  }

  /** A subagent shares its root's labels and budgets. */
  #session(id) {
    const open = async () => {
      const { data } = await this.client.session.get({ path: { id }, throwOnError: true });
      if (data.parentID) return { ...(await this.#session(data.parentID)), subagent: id };
      const session = { sessionID: id, directory: this.directory };
      // If this fails, the next event judges the start first.
      const reply = await runHook({ ...session, event: "session.start" }).catch(() => ({}));
      for (const text of [reply.block, reply.notice]) if (text) this.#tell(text);
      return session;
    };
    if (!this.#sessions.has(id)) {
      const opening = open();
      opening.catch(() => this.#sessions.delete(id));
      this.#sessions.set(id, opening);
    }
    return this.#sessions.get(id);
  }

  /** The reply for a step that may go ahead. Throws for any other. */
  async #judge(id, event, members) {
    const reply = await this.#session(id)
      .then((session) => runHook({ ...session, event, ...members }))
      .catch((error) => ({ block: `Hookcell failed, and so denies: ${error.message}`.trim() }));
    for (const text of [reply.message, reply.notice]) if (text) this.#tell(text);
    if (!("block" in reply)) return reply;
    this.#refusals.set(reply.block, true, reply.block);
    throw new Error(reply.block);
  }

  /** The text that may be used: `text`, or its rewrite. */
  async #text(id, event, text) {
    return (await this.#judge(id, event, { text })).target ?? text;
  }

  /** The output that the model may get, followed by what it is told of any rewrite. */
  async #output(id, event, call, result) {
    const reply = await this.#judge(id, event, { ...call, result });
    const output = "target" in reply ? asText(reply.target) : result;
    return [output, ...this.#messages(call, reply)].join("\n\n");
  }

  #messages({ callID }, reply) {
    const messages = [this.#callMessages.get(callID), reply.message];
    this.#callMessages.delete(callID);
    return messages.filter(Boolean);
  }

  /** Where nothing can be stopped, the reason takes the place of the text. */
  #orReason(judging) {
    return judging.catch(({ message }) => {
      this.#tell(message);
      return message;
    });
  }

  async prompt({ sessionID }, { parts }) {
    const waiting = parts.splice(0);
    while (waiting.length > 0) {
      const part = waiting.shift();
      parts.push(part);
      const key = { text: "text", subtask: "prompt" }[part.type];
      if (!key) continue;
      if (!part.synthetic) {
        part[key] = await this.#text(sessionID, "prompt", part[key]).catch((error) => {
          // OpenCode would show only "Unexpected server error".
          this.#tell(error.message);
          throw error;
        });
      } else if (part.text.startsWith(ATTACHED)) {
        const text = waiting[0]?.type === "text" ? waiting.shift() : undefined;
        const file = waiting[0]?.type === "file" ? waiting.shift() : undefined;
        parts.push(...(await this.#attachment(sessionID, part, text, file)));
      } else {
        part.text = await this.#orReason(this.#text(sessionID, "context", part.text));
      }
    }
  }

  /** OpenCode reads an attached file with no tool hook. Gives the parts that may follow `heading`. */
  async #attachment(id, heading, text, file) {
    const written = heading.text.slice(ATTACHED.length);
    // For a binary file, OpenCode does not escape the path.
    const args = parseJson(written) ?? { filePath: written.slice('{"filePath":"'.length, -2) };
    const call = { tool: "read", callID: heading.id, args };
    try {
      await this.#judge(id, "attachment", call);
      if (text) text.text = await this.#output(id, "tool.after", call, text.text);
      return [text, file].filter(Boolean);
    } catch ({ message }) {
      heading.text = `An attached file was left out. ${message}`;
      this.#tell(heading.text);
      return [];
    }
  }

  async beforeTool({ sessionID, tool, callID }, { args }) {
    const reply = await this.#judge(sessionID, "tool.before", { tool, callID, args });
    if ("target" in reply) overwrite(args, reply.target);
    if (reply.message) this.#callMessages.set(callID, reply.message, reply.message);
  }

  async afterTool({ sessionID, tool, callID, args }, output) {
    // A subtask that failed has no output here. Its error is judged in `beforeModel`.
    if (!output) return;
    const call = { tool, callID, args };
    if (Array.isArray(output.content)) await this.#mcpResult(sessionID, call, output);
    else output.output = await this.#output(sessionID, "tool.after", call, output.output);
    // OpenCode stores this, so `beforeModel` also finds it in a resumed session.
    output.metadata = { ...output.metadata, hookcell: "judged" };
  }

  async #mcpResult(id, call, result) {
    const reply = await this.#judge(id, "tool.after", { ...call, result });
    const block = (value) => ({ type: "text", text: asText(value) });
    if (Array.isArray(reply.target?.content)) overwrite(result, reply.target);
    else if ("target" in reply) overwrite(result, { content: [block(reply.target)] });
    result.content.push(...this.#messages(call, reply).map(block));
  }

  /** Judges the outputs that had no after hook: of a failed or interrupted tool, and of `!command`. */
  async beforeModel(_, { messages }) {
    for (const part of messages.flatMap(({ parts }) => parts)) {
      const place = part.type === "tool" && this.#unjudged(part.state);
      if (!place) continue;
      const [holder, key, event] = place;
      const late = this.#lateOutputs.get(part.id) ?? (await this.#lateOutput(part, event, holder[key]));
      holder[key] = late.text;
      if (late.isWithheld) delete part.state.attachments;
    }
  }

  async #lateOutput({ id, sessionID, tool, callID, state }, event, output) {
    const judging = this.#output(sessionID, event, { tool, callID, args: state.input ?? {} }, output);
    const isWithheld = await judging.then(() => false).catch(() => true);
    const late = { text: await this.#orReason(judging), isWithheld };
    this.#lateOutputs.set(id, late, late.text);
    return late;
  }

  /** The object and the key of a text that the model would get unjudged, and its event. */
  #unjudged(state) {
    const { status, metadata, time, error } = state;
    if (status === "completed") {
      return metadata?.hookcell !== "judged" && !time?.compacted && [state, "output", "tool.after"];
    }
    if (status !== "error") return false;
    if (metadata?.interrupted && typeof metadata.output === "string") {
      return [metadata, "output", "tool.failed"];
    }
    return !this.#refusals.get(error) && [state, "error", "tool.failed"];
  }

  async answer({ sessionID }, output) {
    if (output.text) output.text = await this.#orReason(this.#text(sessionID, "answer", output.text));
  }

  async end() {
    for (const { value: session } of await Promise.allSettled(this.#sessions.values())) {
      if (!session || session.subagent) continue;
      await runHook({ ...session, event: "session.end" }).catch(() => {});
    }
  }
}

export const Hookcell = async ({ client, directory }) => {
  const guard = new Guard(client, directory);
  return {
    "chat.message": guard.prompt.bind(guard),
    "tool.execute.before": guard.beforeTool.bind(guard),
    "tool.execute.after": guard.afterTool.bind(guard),
    "experimental.chat.messages.transform": guard.beforeModel.bind(guard),
    "experimental.text.complete": guard.answer.bind(guard),
    dispose: guard.end.bind(guard),
  };
};
