/// <reference path="./node.d.ts" />

/** What a test imports as `hookcell/testing`: it runs an interceptor against a stand-in for the host. */

export { HostError } from "./errors.js";
export { type Harness, load, type LoadOptions, type Outcome, type RunOptions } from "./harness.js";
export type { Reply, Request } from "./http.js";
export {
  agentOutput,
  agentShutdown,
  agentStartup,
  modelCall,
  modelResponse,
  type Step,
  toolCall,
  toolResult,
  userInput,
} from "./steps.js";
