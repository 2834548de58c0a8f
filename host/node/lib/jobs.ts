/** Runs native jobs as promises, and the functions that they call back. */

import { AsyncResource } from "node:async_hooks";

import { LoadError } from "./errors.js";
import type * as native from "./native.js";
import type { LogLine } from "./types.js";
import { encode } from "./values.js";

/** Takes JSON text and answers with JSON text. `signal` aborts once its job has ended. */
export type Callback = (json: string, signal: () => AbortSignal) => Promise<string>;

interface Running {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Callbacks run in the caller's context, so that they see its `AsyncLocalStorage`. */
  caller: AsyncResource;
  ended?: AbortController;
}

const LONGEST_DELAY_MS = 2 ** 31 - 1;

/**
 * The JavaScript end of one host's channel.
 *
 * The native side holds `receive` for as long as the host lives. So this keeps no native object
 * beyond a job's end, or the host could never be collected.
 */
export class Jobs {
  readonly #running = new Map<number, Running>();
  /** The jobs that keep the process running: all but those that wait for a resolver. */
  readonly #working = new Set<number>();
  readonly #callbacks: Map<string, Callback>;
  readonly #log: (line: LogLine) => void;
  #keepAlive: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(callbacks: Map<string, Callback>, log: (line: LogLine) => void) {
    this.#callbacks = callbacks;
    this.#log = log;
  }

  readonly warn = (text: string): void => this.#write({ level: "warning", text });

  encode(value: unknown): string | undefined {
    return encode(value, this.warn);
  }

  /** Starts the job that `create` makes, and gives its result. */
  async run<T>(create: () => native.Job, signal: AbortSignal | undefined): Promise<T> {
    signal?.throwIfAborted();
    const job = create();
    const id = (this.#lastId = (this.#lastId + 1) >>> 0);
    const abort = (): void => {
      job.cancel();
      this.#running.get(id)?.reject(signal?.reason);
    };
    try {
      return (await new Promise((resolve, reject) => {
        this.#running.set(id, { resolve, reject, caller: new AsyncResource("hookcell") });
        this.#setWorking(id, true);
        signal?.addEventListener("abort", abort);
        job.start(id);
      })) as T;
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#running.get(id)?.ended?.abort();
      this.#running.delete(id);
      this.#setWorking(id, false);
    }
  }

  readonly receive: native.Receiver = (kind, id, text, object) => {
    const job = id === null ? undefined : this.#running.get(id);
    switch (kind) {
      case "done":
        return job?.resolve(object ?? JSON.parse(text));
      case "load error":
        return job?.reject(new LoadError(text));
      case "invalid":
        return job?.reject(new TypeError(text));
      case "panic":
        return job?.reject(new Error("hookcell failed internally, so nothing may go ahead"));
      case "log":
        return this.#write(JSON.parse(text) as LogLine);
      default:
        return void this.#call(kind, id, text, object as native.Reply);
    }
  };

  async #call(name: string, id: number | null, json: string, reply: native.Reply): Promise<void> {
    const callback = this.#callbacks.get(name);
    const job = id === null ? undefined : this.#running.get(id);
    // Nobody should be asked about a step that was aborted meanwhile.
    const isAbandoned = name === "resolver" && id !== null && !job;
    if (!callback || isAbandoned) return reply.send("it was not called", true);

    const signal = (): AbortSignal => {
      if (job && !this.#running.has(id as number)) return AbortSignal.abort();
      return (job ? (job.ended ??= new AbortController()) : new AbortController()).signal;
    };
    const call = (): Promise<string> => callback(json, signal);
    // A person may take hours. What the resolver waits on decides whether the process stays.
    const pauses = name === "resolver" && id !== null;
    if (pauses) this.#setWorking(id, false);
    try {
      reply.send(await (job ? job.caller.runInAsyncScope(call) : call()), false);
    } catch (error) {
      reply.send((error as Error).message, true);
    }
    if (pauses) this.#setWorking(id, this.#running.has(id));
  }

  #setWorking(id: number, isWorking: boolean): void {
    if (isWorking) this.#working.add(id);
    else this.#working.delete(id);
    if (this.#working.size > 0) {
      this.#keepAlive ??= setInterval(() => {}, LONGEST_DELAY_MS);
    } else {
      clearInterval(this.#keepAlive);
      this.#keepAlive = undefined;
    }
  }

  #write(line: LogLine): void {
    try {
      this.#log(line);
    } catch {
      // A broken logger must not change a verdict, nor end the process.
    }
  }
}
