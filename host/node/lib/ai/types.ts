/**
 * What this package reads of the AI SDK's values. Versions 6 and 7 agree on these members, and
 * every other member is passed on as it is.
 */

export type Metadata = Record<string, Record<string, unknown> | undefined>;

/** A part of a message or of a response, or a chunk of a stream. */
export interface Part {
  type: string;
  id?: string;
  text?: string;
  delta?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: ToolOutput;
  result?: unknown;
  isError?: boolean;
  providerExecuted?: boolean;
  finishReason?: FinishReason;
  providerOptions?: Metadata | undefined;
  providerMetadata?: Metadata | undefined;
  [member: string]: unknown;
}

/** A tool's result as a model gets it. */
export interface ToolOutput {
  type: string;
  value?: unknown;
  reason?: string;
}

export interface Message {
  role: string;
  content: string | Part[];
}

/** Models that were written for version 5 of the SDK give a string. */
export type FinishReason = string | { unified: string; raw?: string | undefined };

export interface ModelRequest {
  prompt: Message[];
  responseFormat?: { type: string };
  tools?: { name: string; description?: string; inputSchema?: unknown }[];
  abortSignal?: AbortSignal;
}

export interface ModelResult {
  content: Part[];
  finishReason: FinishReason;
  response?: object;
  providerMetadata?: Metadata | undefined;
}

export interface Model {
  specificationVersion: string;
  modelId: string;
  doGenerate(request: ModelRequest): PromiseLike<ModelResult>;
  doStream(request: ModelRequest): PromiseLike<{ stream: ReadableStream<Part> }>;
}

export interface ToolOptions {
  toolCallId: string;
  abortSignal?: AbortSignal;
}

export interface Tool {
  execute?: (input: unknown, options: ToolOptions) => unknown;
  toModelOutput?: (call: {
    toolCallId: string;
    output: unknown;
  }) => ToolOutput | PromiseLike<ToolOutput>;
}

export interface StepSettings {
  model?: Model | string;
  messages?: Message[];
}

export type PrepareStep = (step: {
  model: Model;
  messages: Message[];
}) => StepSettings | undefined | PromiseLike<StepSettings | undefined>;

/** The options of `generateText` and `streamText`, and of an agent and its calls. */
export interface Settings {
  model: Model | string;
  tools?: Record<string, Tool>;
  abortSignal?: AbortSignal;
  prepareStep?: PrepareStep;
  experimental_prepareStep?: PrepareStep;
  prepareCall?: (settings: Settings) => Settings | undefined | PromiseLike<Settings | undefined>;
  experimental_transform?: unknown;
}
