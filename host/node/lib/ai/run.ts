/** One run of an agent: from a request to its answer. */

import { AsyncLocalStorage } from "node:async_hooks";

import { Call } from "../call.js";
import type { Host } from "../host.js";
import type { Session, SessionOptions } from "../session.js";
import { type ShutdownReason, Step } from "../step.js";
import type { ShownCall } from "./content.js";
import type { ModelRequest, Tool } from "./types.js";

/** A tool call, as a sub-agent that runs inside it sees it. */
export interface Caller {
  run: Run;
  args: object;
  /** Work that a tool started keeps the tool's context, but is no part of a call that has ended. */
  isRunning: boolean;
}

const callers = new AsyncLocalStorage<readonly Caller[]>();

export class Run {
  readonly session: Session;
  /** Set for a sub-agent. It joins its caller's session, or delegating would shed its labels. */
  readonly caller: Caller | undefined;
  tools: Record<string, Tool> = {};
  declarations: NonNullable<ModelRequest["tools"]> = [];
  readonly #host: Host;
  #started: Promise<unknown> | undefined;
  #ended: Promise<unknown> | undefined;

  constructor(
    host: Host,
    id: string | undefined,
    options: SessionOptions,
    readonly signal: AbortSignal | undefined,
  ) {
    this.#host = host;
    this.caller = callers.getStore()?.findLast((one) => one.isRunning && one.run.#host === host);
    this.session =
      this.caller?.run.session ??
      (id ? host.storedSession(id, options) : host.session(undefined, options));
  }

  /** Emits `agent_startup` once. Every other step of the run waits for it. */
  async start(): Promise<void> {
    if (this.caller) return;
    const step = Step.agentStartup(Object.keys(this.tools));
    await (this.#started ??= this.session.emit(step, { signal: this.signal }));
  }

  /** Emits `agent_shutdown` once, if no later run can use this session. */
  async end(reason: ShutdownReason): Promise<void> {
    if (!this.#started || this.session.stored) return;
    const step = Step.agentShutdown(this.signal?.aborted ? "cancelled" : reason);
    await (this.#ended ??= this.session.judge(step));
  }

  /** Whether the application runs this tool itself, for example in the browser. */
  isClientTool(name: string | undefined): boolean {
    return name !== undefined && Object.hasOwn(this.tools, name) && !this.tools[name]?.execute;
  }

  call({ id, name, args }: ShownCall, signal = this.signal): Call {
    const tool = this.declarations.find((one) => one.name === name);
    const declaration = tool && {
      name,
      description: tool.description ?? "",
      schema: tool.inputSchema ?? {},
    };
    return new Call(this.session, id, name, args, { declaration, signal });
  }

  /** Runs a tool's code, so that sub-agents and guarded functions in it find this session. */
  inside<T>(caller: Caller, work: () => T): T {
    return callers.run([...(callers.getStore() ?? []), caller], () => this.session.enter(work));
  }
}
