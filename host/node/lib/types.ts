/** The contract's JSON shapes. Their members keep the contract's spelling. */

/** A target has a `bigint` only where its step had one. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export type Point =
  | "agent_startup"
  | "input"
  | "pre_model_call"
  | "post_model_call"
  | "pre_tool_call"
  | "post_tool_call"
  | "output"
  | "agent_shutdown";

export interface Verdict {
  decision: "allow" | "deny" | "transform";
  reason?: string;
  message?: string;
  warnings?: { reason: string; message?: string }[];
  /** Makes a deny one that a resolver may lift. */
  approval?: JsonObject;
  transform?: { path: string; value: unknown };
  evidence?: JsonObject;
  result_labels?: string[];
}

/** What is kept of one decision. It holds no payload. */
export interface InterceptionRecord {
  interception_point: Point;
  session_id: string;
  sequence: number;
  verdict: Verdict;
  [member: string]: unknown;
}

/** A whole context, as interceptors and resolvers get it. */
export interface Context {
  interception_point: Point;
  target: Json;
  session: { id: string };
  sequence: number;
  actor?: { id: string; [member: string]: Json };
  tool_call?: { id: string; name: string; args: JsonObject };
  extensions?: JsonObject;
  [member: string]: unknown;
}

export interface ToolCall {
  id: string;
  name: string;
  args: JsonObject;
}

/** The target of `post_model_call`. */
export interface ModelResponse {
  content: Json;
  tool_calls: ToolCall[];
  finish_reason: string;
}

/** A fault, a reload or a failure that was passed over; or with `guest`, that guest's output. */
export interface LogLine {
  level: "info" | "warning";
  guest?: string | null;
  text: string;
}

export interface Abortable {
  /** Stops the interceptors, and rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}
