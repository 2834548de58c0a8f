/** The host itself would deny this step. */
export class HostError extends Error {
  override readonly name = "HostError";
  /** The reason of its verdict, such as `host_error:verdict_invalid`. */
  readonly reason: string;

  constructor(kind: string, message: string) {
    super(`host_error:${kind}: ${message}`);
    this.reason = `host_error:${kind}`;
  }
}

/** The interceptor broke a rule of the sandbox. */
export function trap(message: string): HostError {
  return new HostError("interceptor_failed", message);
}

export function undeclared(need: string): HostError {
  return trap(`it did not declare what it used: add "${need}" to its \`needs\``);
}

export function noDirectory(): HostError {
  return trap("it needs to read files: give `load` a directory as `files`");
}
