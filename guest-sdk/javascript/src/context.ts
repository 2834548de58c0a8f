import host from "hookcell:interceptor/context@0.1.0";

import { located } from "./diagnose.js";
import { State } from "./state.js";
import { hostText, type Json } from "./text.js";
import { type Verdict, verdictOf } from "./verdict.js";

export const POINTS = [
  "agent_startup",
  "input",
  "pre_model_call",
  "post_model_call",
  "pre_tool_call",
  "post_tool_call",
  "output",
  "agent_shutdown",
] as const;

/** Where in the agent's loop the host is asking. */
export type Point = (typeof POINTS)[number];

/** The header that the host passes to a call. */
export interface Call {
  point: string;
  sessionId: string;
  sequence: bigint;
  toolName: string | null;
}

/**
 * The context being judged. It stays in the host, and a read copies only the part asked for.
 *
 * Pointers are RFC 6901, from the root of the context, as in `/target/command`. A malformed
 * pointer fails the call.
 */
export class Context {
  readonly point: Point;
  readonly sessionId: string;
  /** The context's number within its session. */
  readonly sequence: number;
  /** The tool's name, at `pre_tool_call` and `post_tool_call`. */
  readonly tool: string | undefined;
  /** This interceptor's values for this session. Needs `state`. */
  readonly sessionState: State = new State("session");
  /** This interceptor's values across sessions. Needs `state`. */
  readonly globalState: State = new State("global");

  constructor(call: Call) {
    this.point = call.point.replaceAll("-", "_") as Point;
    this.sessionId = call.sessionId;
    this.sequence = Number(call.sequence);
    this.tool = call.toolName ?? undefined;
  }

  /** The value at `pointer`, or `undefined` if it is absent. */
  get(pointer: string): Json | undefined {
    const json = this.raw(pointer);
    return json === undefined ? undefined : (JSON.parse(json) as Json);
  }

  /** The whole target. */
  target(): Json {
    return this.get("/target") ?? null;
  }

  /** The string at `pointer`, or `undefined` if the value is absent or no string. */
  text(pointer: string): string | undefined {
    return host.getText(located(hostText("a pointer", pointer))) ?? undefined;
  }

  /** The value at `pointer` as JSON text, in which integers beyond 2^53 are still exact. */
  raw(pointer: string): string | undefined {
    return host.get(located(hostText("a pointer", pointer))) ?? undefined;
  }

  /** The pointers of an object's members or an array's items, in document order. */
  children(pointer: string): string[] {
    return host.children(located(hostText("a pointer", pointer)));
  }

  /** Every string value at or below `pointer`, in document order. */
  strings(pointer: string = "/target"): [pointer: string, text: string][] {
    return host.strings(located(hostText("a pointer", pointer)));
  }

  /** The labels of this session's earlier actions that proceeded. */
  labels(): string[] {
    const labels = this.get("/extensions/hookcell/source_labels") ?? [];
    if (!Array.isArray(labels) || !labels.every((label) => typeof label === "string")) {
      throw new TypeError("the context's source_labels are no list of strings");
    }
    return labels;
  }

  /**
   * Shows `rewrite` each string in the target, at any depth and under any key. Returns the
   * transform that puts its answers in place, or `undefined` if none differs. Needs `transform`.
   */
  rewriteStrings(
    rewrite: (text: string, pointer: string) => string | undefined,
  ): Verdict | undefined {
    const changes: [string, string][] = [];
    for (const [pointer, text] of this.strings()) {
      const changed = rewrite(text, pointer);
      if (changed !== undefined && changed !== text) {
        changes.push([pointer, hostText("a rewritten string", changed)]);
      }
    }
    if (changes.length === 0) return undefined;
    return verdictOf({ tag: "transform", val: host.replaceStrings(changes) });
  }
}
