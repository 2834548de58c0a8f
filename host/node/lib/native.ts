/** The addon that `src/` builds. Values cross as JSON text. */

import { existsSync } from "node:fs";
import { join } from "node:path";

export interface Job {
  start(id: number): void;
  cancel(): void;
}

export interface Reply {
  send(text: string, failed: boolean): void;
}

export interface Gate {
  push(chunk: string): Job;
  pushPart(part: string, kind: string, chunk: string): Job;
  endPart(part: string): Job;
  pushToolCall(call: string, id: string, name: string, fragment: string): Job;
  finish(toolCalls: string | undefined, finishReason: string): Job;
  abort(): Job;
}

export interface Session {
  emit(point: string, members: string | undefined): Job;
  stream(model: string, holdBack: number | undefined, step: number | undefined): Gate;
}

export interface Host {
  session(options: string): Session;
  judge(context: Uint8Array): Job;
  reload(): Job;
}

export interface Load {
  file?: string;
  directory?: string;
  options: string;
  resolver: boolean;
  sink: boolean;
  interceptors: number;
}

export type Receiver = (
  kind: string,
  job: number | null,
  text: string,
  object: Host | Reply | null,
) => void;

interface Addon {
  load(load: Load, receiver: Receiver): Job;
}

let loaded: Addon | undefined;

/** Opens the addon on first use, so that a build tool can import the package on any machine. */
export function addon(): Addon {
  if (loaded) return loaded;
  const platform = `${process.platform}-${process.arch}`;
  const file = join(__dirname, `hookcell.${platform}.node`);
  if (!existsSync(file)) {
    throw new Error(
      `hookcell has no native part at ${file}. Install a package that was built for ${platform}, ` +
        "and keep it out of your bundle (in Next.js, list it in serverExternalPackages).",
    );
  }
  const module = { exports: {} as Addon };
  process.dlopen(module, file);
  return (loaded = module.exports);
}

/** Makes a call whose only failure is a wrong argument, which JavaScript calls a `TypeError`. */
export function checked<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw new TypeError((error as Error).message, { cause: error });
  }
}
