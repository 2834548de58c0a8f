/** Guardrails for AI agents, run as sandboxed WebAssembly components. */

export { ApprovalRequest, Resolution, type Vote } from "./approval.js";
export { Blocked, LoadError, ToolError } from "./errors.js";
export { Host } from "./host.js";
export type { HostOptions, Intercept, NativeInterceptor, Resolver, Sink } from "./options.js";
export { Outcome } from "./outcome.js";
export { Session, type SessionOptions, type User } from "./session.js";
export { type Role, type ShutdownReason, Step } from "./step.js";
export {
  type PartId,
  type Released,
  type StreamEnd,
  StreamGate,
  type StreamOptions,
} from "./stream.js";
export type { Guarded, GuardOptions } from "./tools.js";
export type * from "./types.js";
