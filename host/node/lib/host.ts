import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { type Callback, Jobs } from "./jobs.js";
import * as native from "./native.js";
import {
  defaultLog,
  type HostOptions,
  readInterceptor,
  refuseUnknown,
  resolverCallback,
  sinkCallback,
} from "./options.js";
import { Outcome, type Report } from "./outcome.js";
import { currentSession, Session, type SessionOptions } from "./session.js";
import { type Guarded, guarded, type GuardOptions, type Tool } from "./tools.js";
import type { Abortable } from "./types.js";

/** A reload must find the same files, wherever the program has moved to. */
function absolute(path: string | URL): string {
  return path instanceof URL ? fileURLToPath(path) : resolve(path);
}

/** A loaded policy. Loading rejects with a `LoadError` that has the cause and the cure. */
export class Host {
  readonly #native: native.Host;
  readonly #jobs: Jobs;

  private constructor(loaded: native.Host, jobs: Jobs) {
    if (!(jobs instanceof Jobs)) throw new TypeError("use `await Host.fromConfig(file)`");
    this.#native = loaded;
    this.#jobs = jobs;
  }

  /** Loads a `hookcell.toml`, or a host declaration if the name ends in `.json`. */
  static async fromConfig(file: string | URL, options: HostOptions = {}): Promise<Host> {
    return Host.#load({ file: absolute(file) }, options);
  }

  /** Loads the components in a directory. */
  static async fromDir(directory: string | URL, options: HostOptions = {}): Promise<Host> {
    return Host.#load({ directory: absolute(directory) }, options);
  }

  /** Loads the built-in policy. */
  static async default(options: HostOptions = {}): Promise<Host> {
    return Host.#load({}, options);
  }

  static async #load(
    source: { file?: string; directory?: string },
    options: HostOptions,
  ): Promise<Host> {
    const { resolver, sink, interceptors, watch, state, log, guestLogs, signal, ...rest } = options;
    refuseUnknown(rest, "a host");
    const natives = (interceptors ?? []).map(readInterceptor);
    const callbacks = new Map<string, Callback>();
    if (resolver) callbacks.set("resolver", resolverCallback(resolver));
    if (sink) callbacks.set("sink", sinkCallback(sink));
    natives.forEach(({ callback }, index) => callbacks.set(`interceptor ${index}`, callback));

    const settings = natives.map((one) => one.settings);
    const load = {
      ...source,
      options: JSON.stringify({ watch, state, guest_logs: guestLogs, interceptors: settings }),
      resolver: callbacks.has("resolver"),
      sink: callbacks.has("sink"),
      interceptors: natives.length,
    };
    const jobs = new Jobs(callbacks, log ?? defaultLog);
    const create = (): native.Job => native.addon().load(load, jobs.receive);
    return new Host(await jobs.run(create, signal), jobs);
  }

  /** Opens a session. Sessions with one id share state and labels; the default is random. */
  session(id: string = randomUUID(), options: SessionOptions = {}): Session {
    return new Session(this.#native, this.#jobs, id, false, options);
  }

  /**
   * Opens a session that spans requests, processes or machines, which share a state store.
   * Its numbering is kept there, and `run` does not end it. `Step.agentShutdown()` does.
   */
  storedSession(id: string, options: SessionOptions = {}): Session {
    return new Session(this.#native, this.#jobs, id, true, options);
  }

  /** As `Session.guard`, in the session inside whose `run` the function is called. */
  guard<T extends Tool>(tool: T, options: GuardOptions = {}): Guarded<T> {
    return guarded(tool, options, () => {
      const session = this.currentSession();
      if (session) return session;
      throw new Error("a tool guarded by a host must be called inside `session.run(…)`");
    });
  }

  /** The innermost session of this host inside whose `run` this code is. */
  currentSession(): Session | undefined {
    return currentSession(this.#native);
  }

  /** Judges a whole context that you built, given as an object or as JSON bytes. */
  async judge(context: object, { signal }: Abortable = {}): Promise<Outcome> {
    const jobs = this.#jobs;
    const json = context instanceof Uint8Array ? context : (jobs.encode(context) ?? "");
    const report = await jobs.run<Report>(() => this.#native.judge(Buffer.from(json)), signal);
    return new Outcome(report, jobs.warn);
  }

  /** Loads the policy again. After a `LoadError` the old one stays in force. */
  async reload({ signal }: Abortable = {}): Promise<void> {
    await this.#jobs.run(() => this.#native.reload(), signal);
  }
}
