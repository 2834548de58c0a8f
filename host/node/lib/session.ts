import { AsyncLocalStorage } from "node:async_hooks";
import { resolve } from "node:path";

import type { Jobs } from "./jobs.js";
import * as native from "./native.js";
import { refuseUnknown } from "./options.js";
import { Outcome, type Report } from "./outcome.js";
import { type ShutdownReason, Step } from "./step.js";
import { StreamGate, type StreamOptions } from "./stream.js";
import { type Guarded, guarded, type GuardOptions, type Tool } from "./tools.js";
import type { Abortable } from "./types.js";
import { restoreBigInts, toJson } from "./values.js";

export type User = string | { id: string; roles?: readonly string[]; [member: string]: unknown };

/** These are not stored with a session, so give them each time that you open it. */
export interface SessionOptions {
  /** The tools on offer, for the start-up that `run` emits. */
  tools?: Iterable<string> | undefined;
  agent?: string | undefined;
  framework?: string | undefined;
  /** Who is asking. Interceptors see it as `actor`. */
  user?: User | undefined;
  /** What relative paths in tool calls count from. */
  cwd?: string | undefined;
  /** Facts of your own for interceptors, by namespace. */
  extensions?: Record<string, unknown> | undefined;
}

/** The sessions whose `run` this code is in, by host. */
const entered = new AsyncLocalStorage<ReadonlyMap<native.Host, Session>>();

export function currentSession(host: native.Host): Session | undefined {
  return entered.getStore()?.get(host);
}

/** How a run ended that threw `error`. */
export function reasonFor(error: unknown): ShutdownReason {
  return error instanceof Error && error.name === "AbortError" ? "cancelled" : "error";
}

/** Builds and numbers the contexts of one run or conversation. Steps may overlap. */
export class Session {
  readonly #host: native.Host;
  readonly #native: native.Session;
  readonly #jobs: Jobs;
  readonly #startup: Step;

  /** @internal */
  constructor(host: native.Host, jobs: Jobs, id: string, stored: boolean, options: SessionOptions) {
    const { tools, agent, framework, user, cwd, extensions, ...rest } = options;
    refuseUnknown(rest, "a session");
    const where = cwd === undefined ? undefined : resolve(cwd);
    const json = toJson({ id, stored, agent, framework, user, cwd: where, extensions });
    this.id = id;
    this.stored = stored;
    this.#host = host;
    this.#native = native.checked(() => host.session(JSON.stringify(json)));
    this.#jobs = jobs;
    this.#startup = Step.agentStartup(tools);
  }

  readonly id: string;
  readonly stored: boolean;

  /** Gives the target that the action must use, or rejects with `Blocked`. */
  async emit<Target>(step: Step<Target>, options?: Abortable): Promise<Target> {
    return (await this.judge(step, options)).target;
  }

  /** As `emit`, but a deny is given like any other outcome. */
  async judge<Target>(step: Step<Target>, { signal }: Abortable = {}): Promise<Outcome<Target>> {
    if (!(step instanceof Step)) throw new TypeError("a step is needed, such as Step.input(text)");
    const jobs = this.#jobs;
    const create = (): native.Job => this.#native.emit(step.point, jobs.encode(step.members()));
    const report = await jobs.run<Report>(create, signal);
    report.target = restoreBigInts(step.givenTarget(), report.target);
    return new Outcome(report, jobs.warn);
  }

  /**
   * Emits `agent_startup`, runs `work`, and emits `agent_shutdown` unless the session is stored.
   * Functions that the host guards belong to this session while `work` calls them.
   */
  async run<T>(work: (session: this) => T | PromiseLike<T>, options?: Abortable): Promise<T> {
    let reason: ShutdownReason = "completed";
    try {
      await this.emit(this.#startup, options);
      return await this.enter(() => work(this));
    } catch (error) {
      reason = options?.signal?.aborted ? "cancelled" : reasonFor(error);
      throw error;
    } finally {
      if (!this.stored) await this.judge(Step.agentShutdown(reason));
    }
  }

  /** @internal Makes this the current session while `work` runs. */
  enter<T>(work: () => T): T {
    return entered.run(new Map(entered.getStore()).set(this.#host, this), work);
  }

  /** Gives a function that emits each call of `tool` in this session, before and after. */
  guard<T extends Tool>(tool: T, options: GuardOptions = {}): Guarded<T> {
    return guarded(tool, options, () => this);
  }

  /** Opens a gate for one streamed response of `model`. */
  stream(model: string, options: StreamOptions = {}): StreamGate {
    const { holdBack, step, signal, ...rest } = options;
    refuseUnknown(rest, "a stream");
    for (const bytes of [holdBack, step]) {
      if (bytes !== undefined && bytes !== bytes >>> 0) {
        throw new RangeError("holdBack and step are whole numbers of bytes, below 4 GiB");
      }
    }
    const gate = native.checked(() => this.#native.stream(model, holdBack, step));
    return new StreamGate(gate, this.#jobs, signal);
  }
}
