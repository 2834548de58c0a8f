/** Puts one run's guards into the options of `generateText` or `streamText`. */

import { createRequire } from "node:module";

import { Blocked } from "../errors.js";
import { Arrivals } from "./arrivals.js";
import { judgePrompt } from "./prompt.js";
import { isStructured, judgeResponse } from "./response.js";
import type { Run } from "./run.js";
import { bufferStream, gateStream } from "./stream.js";
import { guardTool } from "./tools.js";
import type { Model, ModelRequest, ModelResult, Part, Settings } from "./types.js";

interface Provider {
  languageModel(id: string): Model;
}

/** A model that is given by its name is found as the SDK finds it. */
function resolveModel(model: Model | string): Model {
  if (typeof model !== "string") return model;
  const provider =
    (globalThis as { AI_SDK_DEFAULT_PROVIDER?: Provider }).AI_SDK_DEFAULT_PROVIDER ??
    (createRequire(__filename)("ai") as { gateway: Provider }).gateway;
  return provider.languageModel(model);
}

function withMethods(model: Model, methods: Pick<Model, "doGenerate" | "doStream">): Model {
  return new Proxy(model, {
    get: (target, key): unknown => Reflect.get(Object.hasOwn(methods, key) ? methods : target, key),
  });
}

function guardModel(run: Run, arrivals: Arrivals, model: Model): Model {
  async function admit(request: ModelRequest): Promise<ModelRequest> {
    run.declarations = request.tools ?? [];
    try {
      return { ...request, prompt: await judgePrompt(run.session, model.modelId, request) };
    } catch (error) {
      const prompt = error instanceof Blocked && arrivals.dropUnanswered(request.prompt);
      if (!prompt) throw error;
      return admit({ ...request, prompt });
    }
  }
  return withMethods(model, {
    async doGenerate(request) {
      const result = await model.doGenerate(await admit(request));
      return judgeResponse(run, arrivals, model.modelId, result, request);
    },
    async doStream(request) {
      const result = await model.doStream(await admit(request));
      if (isStructured(request)) {
        const judge = (whole: ModelResult): Promise<ModelResult> =>
          judgeResponse(run, arrivals, model.modelId, whole, request);
        return { ...result, stream: bufferStream(result.stream, judge) };
      }
      const gate = run.session.stream(model.modelId, { signal: request.abortSignal });
      return { ...result, stream: gateStream(run, arrivals, gate, result.stream) };
    },
  });
}

/** Stands in for the model until `prepareStep` gives the guarded one. */
function refuse(): never {
  throw new TypeError(
    "hookcell guards generateText, streamText and ToolLoopAgent. For an object, give them `output`",
  );
}

export function guardSettings(run: Run, settings: Settings): Settings {
  run.tools = settings.tools ?? {};
  const model = resolveModel(settings.model);
  const arrivals = new Arrivals(run);
  const prepare = settings.prepareStep ?? settings.experimental_prepareStep;
  const tools = Object.entries(run.tools).map(
    ([name, tool]) => [name, guardTool(run, name, tool)] as const,
  );
  return {
    ...settings,
    model: withMethods(model, { doGenerate: refuse, doStream: refuse }),
    tools: settings.tools && Object.fromEntries(tools),
    async prepareStep(step) {
      await run.start();
      const messages = await arrivals.admit(step.messages);
      const prepared = await prepare?.({ ...step, model, messages });
      return {
        ...prepared,
        model: guardModel(run, arrivals, resolveModel(prepared?.model ?? model)),
        messages: prepared?.messages ?? messages,
      };
    },
  };
}

/** A streamed run has no callback for all the ways in which it ends, so this watches its stream. */
export function endingWithStream(run: Run, settings: Settings): Settings {
  const watch = (): TransformStream<Part, Part> => {
    let hasFailed = false;
    const transformer = {
      transform(chunk: Part, controller: TransformStreamDefaultController<Part>): void {
        hasFailed ||= chunk.type === "error";
        controller.enqueue(chunk);
      },
      flush: () => run.end(hasFailed ? "error" : "completed"),
      cancel: () => run.end("error"),
    };
    return new TransformStream(transformer);
  };
  return {
    ...settings,
    experimental_transform: [settings.experimental_transform ?? [], watch].flat(),
  };
}
