// A configured interceptor, and the sessions that it judges.

import { realpathSync, statSync } from "node:fs";
import { relative } from "node:path";

import { component } from "../src/component.js";
import { POINTS } from "../src/context.js";
import type { Interceptor } from "../src/interceptor.js";
import type { Json } from "../src/text.js";
import { type Evidence, Verdict, wireOf, type WireVerdict } from "../src/verdict.js";
import { HostError, noDirectory, trap, undeclared } from "./errors.js";
import { type Reply, type Request, Script } from "./http.js";
import { type Call, serve } from "./imports.js";
import { find, restored, shown, type Table, wideIntegers } from "./json.js";
import { Space } from "./state.js";
import { contextFault, contextOf, type Step } from "./steps.js";
import { checkRules, checkSizes, transformed } from "./verdict.js";

export interface LoadOptions {
  /** The directory of `grant.files`. */
  files?: string;
  /** The policy's `[[tool]]` tables. */
  tools?: readonly object[];
  /** Those of `grant.http`; by default any. */
  origins?: readonly string[];
}

export interface RunOptions {
  /** The session's id; by default `test`. */
  session?: string;
  /** The context's `extensions`, such as `{ hookcell: { cwd: "/project" } }`. */
  extensions?: object;
  /** One reply for each request that the step makes, in order. */
  http?: readonly Reply[];
}

/** What came of one step. */
export interface Outcome {
  decision: "allow" | "deny" | "escalate" | "transform";
  reason: string | undefined;
  message: string | undefined;
  /** What proceeds, or would if approved, after any transform. `undefined` if it is denied. */
  target: unknown;
  warnings: { reason: string; message: string | undefined }[];
  /** Those that the session keeps: none if the action does not proceed. */
  labels: string[];
  evidence: Evidence | undefined;
  /** What an escalation shows to the approver. */
  details: Json | undefined;
  /** What the interceptor logged during the step. */
  log: string[];
  /** What it posted. */
  requests: Request[];
}

/** A configured plugin, as a store holds it. */
type Store = (header: Parameters<ReturnType<typeof component>["intercept"]>[0]) => WireVerdict;

interface Session {
  sequence: number;
  isDeniedAtStartup: boolean;
  labels: string[];
  state: Space;
  project?: string;
  /** The host replaces it after a failure. */
  store?: Store;
}

/** Configures an interceptor, with fresh state. It throws what would stop start-up. */
export function load<Config>(
  interceptor: Interceptor<Config>,
  settings: object = {},
  options: LoadOptions = {},
): Harness {
  return new Harness(interceptor, JSON.stringify(settings), options);
}

/** An interceptor and its stand-in host. Get one from {@link load}. */
export class Harness {
  readonly #plugin: Interceptor<unknown>;
  readonly #settings: string;
  readonly #grants: Omit<Call, "log">;
  readonly #origins: readonly string[] | undefined;
  readonly #global = new Space();
  readonly #sessions = new Map<string, Session>();
  #unused: Store | undefined;

  constructor(plugin: Interceptor<unknown>, settings: string, options: LoadOptions) {
    const { files, tools = [], origins } = options;
    // For the checks that a build makes.
    component(plugin, "test", "0");
    const needs = plugin.needs ?? [];
    if (files === undefined && needs.includes("files")) throw noDirectory();
    if (files !== undefined && !statSync(files, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`\`files\` must be a directory, and ${files} is none`);
    }
    this.#plugin = plugin;
    this.#settings = settings;
    this.#origins = origins;
    this.#grants = { needs, files: files && realpathSync(files), tools };
    this.#unused = this.#start([]);
  }

  /**
   * Puts the session's next step to the interceptor. Where the host would deny for a failure, this
   * throws: the interceptor's own error, or a {@link HostError} for a broken rule.
   */
  run(step: Step, { session: id = "test", extensions, http = [] }: RunOptions = {}): Outcome {
    const script = new Script(http, this.#origins);
    const fresh = { labels: [], state: new Space(id), project: undefined, store: undefined };
    const session = this.#sessions.get(id) ?? { sequence: 0, isDeniedAtStartup: false, ...fresh };
    this.#sessions.set(id, session);
    let outcome: Outcome | undefined;
    try {
      outcome = this.#judge(step, prepare(step, id, session, extensions), session, script);
      script.checkAllUsed();
      session.labels = [...session.labels, ...outcome.labels];
      return outcome;
    } finally {
      if (step.point === "agent_startup") session.isDeniedAtStartup = outcome?.decision !== "allow";
      if (step.point === "agent_shutdown") Object.assign(session, fresh);
    }
  }

  /** Lets time pass, so that state can expire. `Date` stays: `mock.timers` of `node:test` moves it. */
  advance(milliseconds: number): void {
    if (!(milliseconds >= 0)) throw new RangeError("time only moves forward");
    for (const { state } of this.#sessions.values()) state.advance(milliseconds);
    this.#global.advance(milliseconds);
  }

  #judge(step: Step, context: Table, session: Session, script: Script): Outcome {
    const log: string[] = [];
    const isAsked = (this.#plugin.points ?? POINTS).includes(step.point);
    const verdict = isAsked ? this.#ask(context, session, log, script) : wireOf(Verdict.allow());
    const { decision } = verdict;
    let target = decision.tag === "deny" ? undefined : step.target;
    if (decision.tag === "transform") {
      target = restored(transformed(context, decision.val), target, wideIntegers(target));
    }
    const warnings = new Map(verdict.warnings.map((one) => [JSON.stringify(one), one]));
    return {
      decision: decision.tag,
      reason: verdict.reason ?? undefined,
      message: verdict.message ?? undefined,
      target,
      warnings: [...warnings.values()].map((one) => ({ ...one, message: one.message ?? undefined })),
      labels: ["allow", "transform"].includes(decision.tag) ? [...new Set(verdict.labels)] : [],
      evidence: verdict.evidence === null ? undefined : (JSON.parse(verdict.evidence) as Evidence),
      details: decision.tag === "escalate" ? (JSON.parse(decision.val) as Json) : undefined,
      log,
      requests: script.requests,
    };
  }

  #ask(context: Table, session: Session, log: string[], script: Script): WireVerdict {
    const store = session.store ?? this.#unused ?? this.#start(log);
    session.store = this.#unused = undefined;
    const header = {
      point: context.interception_point as string,
      sessionId: find(context, ["session", "id"]) as string,
      sequence: BigInt(context.sequence as number),
      toolName: (find(context, ["tool_call", "name"]) ?? null) as string | null,
    };
    const step = { context, session: session.state, global: this.#global, script };
    const verdict = serve({ ...this.#grants, log, step }, () => store(header));
    if (script.hadOutage && !["deny", "escalate"].includes(verdict.decision.tag)) {
      throw trap("it got no reply from a service, and did not deny or escalate");
    }
    checkSizes(verdict, context);
    if (verdict.decision.tag === "transform" && !this.#grants.needs.includes("transform")) {
      throw undeclared("transform");
    }
    checkRules(verdict);
    session.store = store;
    return verdict;
  }

  /** Configures the plugin. The exports throw only text, so this keeps the author's own errors. */
  #start(log: string[]): Store {
    const plugin = this.#plugin;
    let thrown: Error | undefined;
    const noting = <T>(own: () => T): T => {
      try {
        return own();
      } catch (error) {
        if (error instanceof Error) thrown = error;
        throw error;
      }
    };
    const exports = component(
      {
        ...plugin,
        configure: (settings) => noting(() => plugin.configure?.(settings)),
        intercept: (context, config) => noting(() => plugin.intercept(context, config)),
      },
      "test",
      "0",
    );
    serve({ ...this.#grants, log }, () => {
      try {
        exports.configure(this.#settings);
      } catch (text) {
        throw thrown ?? new Error(String(text));
      }
    });
    return (header) => {
      try {
        return exports.intercept(header);
      } catch (text) {
        throw thrown ?? trap(String(text).split("\n")[0] ?? "");
      }
    };
  }
}

/** Numbers the step, and adds what the host remembers of the session. */
function prepare(step: Step, id: string, session: Session, extensions?: object): Table {
  const context = contextOf(step, id, session.sequence++);
  const fault = contextFault(context, id);
  if (fault) throw new HostError("context_invalid", fault);
  if (session.isDeniedAtStartup && !step.point.startsWith("agent_")) {
    throw new HostError("adapter_unsupported", "the session was denied at start-up");
  }

  const given = shown(extensions ?? {}) as Table;
  const own = (given.hookcell ?? {}) as { cwd?: string; project?: string; source_labels?: string[] };
  // A session that is resumed outside its project has moved to another.
  if (step.point === "agent_startup" && own.cwd && session.project) {
    if (relative(session.project, own.cwd).split("/")[0] === "..") session.project = undefined;
  }
  session.project = own.project ?? session.project ?? own.cwd;
  if (session.project !== undefined) own.project = session.project;
  if (session.labels.length > 0) {
    own.source_labels = [...new Set([...(own.source_labels ?? []), ...session.labels])];
  }
  if (Object.keys(own).length > 0) given.hookcell = own;
  if (extensions || given.hookcell) context.extensions = given;
  return context;
}
