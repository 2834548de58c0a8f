import type { Json, JsonObject, ModelResponse, Point } from "./types.js";

export type Role = "user" | "system" | "external";
export type ShutdownReason = "completed" | "error" | "cancelled";

const TARGET_MEMBERS: Partial<Record<Point, string>> = {
  pre_model_call: "messages",
  pre_tool_call: "args",
  post_tool_call: "value",
};

/** One step of an agent: a context that has no session, number or time yet. */
export class Step<Target = unknown> {
  /** Carries the type of the target, and is never set. */
  declare readonly targetType?: Target;
  readonly #members: Record<string, unknown>;

  private constructor(
    readonly point: Point,
    members: Record<string, unknown>,
  ) {
    this.#members = { optional: {}, ...members };
  }

  /** The session begins, with these tools on offer. */
  static agentStartup(tools: Iterable<string> = []): Step<{ tools_registered: string[] }> {
    return new Step("agent_startup", { tools: [...tools] });
  }

  /** A request arrives. The target is `{ content, role }`. */
  static input(content: unknown, role: Role = "user"): Step<{ content: Json; role: Role }> {
    return new Step("input", { content: content ?? null, role });
  }

  /** A model is about to get `messages`, a list of `{ role, content }`, which is the target. */
  static preModelCall(model: string, messages: readonly unknown[]): Step<JsonObject[]> {
    return new Step("pre_model_call", { model, messages });
  }

  /** A model has answered. The target is `{ content, tool_calls, finish_reason }`. */
  static postModelCall(
    model: string,
    content: unknown,
    toolCalls: readonly unknown[] = [],
    finishReason = "stop",
  ): Step<ModelResponse> {
    const response = { content: content ?? null, tool_calls: toolCalls };
    return new Step("post_model_call", { model, ...response, finish_reason: finishReason });
  }

  /** A tool is about to run with `args`, which is the target. */
  static preToolCall(id: string, name: string, args: object): Step<JsonObject> {
    return new Step("pre_tool_call", { id, name, args });
  }

  /** A tool ran with `args` and gave `value`, which is the target. */
  static postToolCall(
    id: string,
    name: string,
    args: object,
    value: unknown,
    isError = false,
  ): Step<Json> {
    return new Step("post_tool_call", { id, name, args, value: value ?? null, is_error: isError });
  }

  /** The final response is about to go to the caller. The target is `{ content }`. */
  static output(content: unknown): Step<{ content: Json }> {
    return new Step("output", { content: content ?? null });
  }

  /** The session ends, and its state is freed. */
  static agentShutdown(reason: ShutdownReason = "completed"): Step<{ reason: string }> {
    return new Step("agent_shutdown", { reason });
  }

  /** This step with optional members of a context, such as `trace` or `extensions`. */
  withMembers(members: Record<string, unknown>): Step<Target> {
    const optional = { ...(this.#members.optional as object), ...members };
    return new Step(this.point, { ...this.#members, optional });
  }

  /** @internal The value that was given for the target, or an object that has its members. */
  givenTarget(): unknown {
    const key = TARGET_MEMBERS[this.point];
    return key ? this.#members[key] : this.#members;
  }

  /** @internal Not a property, so that logging a step shows no payload. */
  members(): Record<string, unknown> {
    return this.#members;
  }
}
