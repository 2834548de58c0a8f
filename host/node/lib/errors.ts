import type { InterceptionRecord, Verdict } from "./types.js";

/** A policy could not be loaded. The message has the cause and the cure. */
export class LoadError extends Error {
  override name = "LoadError";
}

/** An action that must not go ahead. Its message is written for the model. */
export class Blocked extends Error {
  override name = "Blocked";

  constructor(
    message: string,
    readonly verdict: Verdict,
    readonly record: InterceptionRecord,
    /** The id of the deferred question that the action waits for. A retry can then pass. */
    readonly question?: string,
  ) {
    super(message);
  }
}

/** Stands in for a guarded tool's exception whose text an interceptor rewrote. */
export class ToolError extends Error {
  override name = "ToolError";
}
