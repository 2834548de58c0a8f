/** Guards an agent of the Vercel AI SDK, version 6 or 7, at all eight points. */

import { Host } from "../host.js";
import { refuseUnknown } from "../options.js";
import { reasonFor, type User } from "../session.js";
import { Run } from "./run.js";
import { endingWithStream, guardSettings } from "./settings.js";
import type { Settings } from "./types.js";

/** A value, or a function that takes the options of one call and returns the value. */
export type PerRun<T, Call> = T | ((call: Call) => T | undefined) | undefined;

export interface GuardOptions<Call = Record<string, unknown>> {
  /** The conversation's id, which names a stored session. Without it each run has its own. */
  sessionId?: PerRun<string, Call>;
  /** The agent's name, as interceptors and records show it. */
  agent?: string | undefined;
  /** Who is asking: an id, or `{ id, roles }`. */
  user?: PerRun<User, Call>;
  /** What relative paths in tool calls count from. */
  cwd?: PerRun<string, Call>;
  /** Your own facts for interceptors, by namespace. */
  extensions?: PerRun<Record<string, unknown>, Call>;
}

type Entry = (call: never) => unknown;
type Guardable = Entry | { generate: Entry; stream: Entry };
type CallOf<T> = T extends (call: infer Call) => unknown
  ? Call
  : T extends { generate: (call: infer Call) => unknown }
    ? Call
    : never;

interface Agent {
  id?: string;
  settings?: Settings;
  generate(call: Settings): Promise<unknown>;
  stream(call: Settings): Promise<unknown>;
}

/**
 * Gives a guarded `ToolLoopAgent`, `generateText` or `streamText`, which is used like the original.
 *
 * ```ts
 * const agent = guard(host, new ToolLoopAgent({ model, tools }), { sessionId: chatId });
 * ```
 */
export function guard<T extends Guardable>(
  host: Host,
  target: T,
  options: GuardOptions<CallOf<T>> = {},
): T {
  if (!(host instanceof Host))
    throw new TypeError("expected a Host, such as `await Host.default()`");
  const { sessionId, agent, user, cwd, extensions, ...rest } = options as GuardOptions<Settings>;
  refuseUnknown(rest, "guard");

  function open(call: Settings): Run {
    const read = <V>(option: PerRun<V, Settings>): V | undefined =>
      typeof option === "function" ? (option as (call: Settings) => V)(call) : option;
    const who = { user: read(user), cwd: read(cwd), extensions: read(extensions) };
    const names = { agent: agent ?? (target as Agent).id, framework: "vercel-ai" };
    return new Run(host, read(sessionId), { ...names, ...who }, call.abortSignal);
  }

  if (typeof target !== "function") return guardAgent(target as Agent, open) as T;
  const entry = target as (call: Settings) => unknown;
  return ((call: Settings): unknown => {
    const run = open(call);
    // `generateText` gives a promise, and ignores the transform that `streamText` needs.
    const result = entry(endingWithStream(run, guardSettings(run, call)));
    return result instanceof Promise ? ending(run, result) : result;
  }) as Entry as T;
}

async function ending<T>(run: Run, work: Promise<T>): Promise<T> {
  const result = await endingOnError(run, work);
  await run.end("completed");
  return result;
}

async function endingOnError<T>(run: Run, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    await run.end(reasonFor(error));
    throw error;
  }
}

function guardAgent(agent: Agent, open: (call: Settings) => Run): Agent {
  if (!(agent as Agent | undefined)?.settings?.model || typeof agent.generate !== "function") {
    throw new TypeError("guard takes a ToolLoopAgent, generateText or streamText");
  }
  // The agent's own `prepareCall` can change the model and the tools, so the guards go on after it.
  function forRun(run: Run, { settings }: Agent): Agent {
    const prepareCall = async (call: Settings): Promise<Settings> =>
      guardSettings(run, (await settings?.prepareCall?.(call)) ?? call);
    return Object.create(agent, { settings: { value: { ...settings, prepareCall } } }) as Agent;
  }
  const methods: Agent = {
    async generate(call) {
      const run = open(call);
      return ending(run, forRun(run, this).generate(call));
    },
    async stream(call) {
      const run = open(call);
      return endingOnError(run, forRun(run, this).stream(endingWithStream(run, call)));
    },
  };
  return Object.assign(Object.create(agent) as Agent, methods);
}
