/** Puts a model's stream through the stream gate. */

import { Blocked } from "../errors.js";
import type { Released, StreamGate } from "../stream.js";
import type { Arrivals } from "./arrivals.js";
import { hasText, isCall, kindOf, showCall } from "./content.js";
import { judgeToolParts, showFinishReason, withoutLogprobs } from "./response.js";
import type { Run } from "./run.js";
import type { Metadata, ModelResult, Part } from "./types.js";

/** A block of text or of reasoning. */
interface Block {
  /** Its name at the gate. */
  index: number;
  /** Its id on the way out. */
  id: string;
  type: string;
  received: string;
  released: string;
  metadata?: Metadata | undefined;
  isClosed?: boolean;
}

const BROKE_OFF = "the model's stream broke off before its end";
const BLOCK_CHUNK = /^(text|reasoning)-(start|delta|end)$/;
/** Chunks that hold nothing of the model's response. */
const PASSED = ["stream-start", "response-metadata", "error"];
/** Chunks that hold unjudged text. A call's input is sent again, whole, once it is judged. */
const DROPPED = ["raw", "tool-input-delta", "tool-input-end"];

class GatedStream {
  readonly #blocks: Block[] = [];
  /** The blocks that the model is still writing, by type and id. */
  readonly #open = new Map<string, Block>();
  readonly #ids = new Set<string>();
  readonly #inputStarts = new Map<unknown, Part>();
  /** Calls, results, files and sources, which wait for the verdict on the whole. */
  readonly #held: Part[] = [];
  #hasEnded = false;

  constructor(
    private readonly run: Run,
    private readonly arrivals: Arrivals,
    private readonly gate: StreamGate,
  ) {}

  async *chunks(source: ReadableStream<Part>): AsyncGenerator<Part> {
    let finish: Part | undefined;
    try {
      for await (const chunk of source) {
        if (chunk.type === "finish") finish = chunk;
        else yield* this.#take(chunk);
      }
      if (!finish) throw new Error(BROKE_OFF);
      yield* this.#finish(finish);
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      this.#hasEnded = true;
      for (const block of this.#blocks) yield* this.#close(block);
      yield { type: "error", error };
    } finally {
      if (!this.#hasEnded) await this.gate.abort();
    }
  }

  async *#take(chunk: Part): AsyncGenerator<Part> {
    const [, type, event] = BLOCK_CHUNK.exec(chunk.type) ?? [];
    if (type) yield* this.#takeText(type, event, chunk);
    else if (PASSED.includes(chunk.type)) yield chunk;
    else if (chunk.type === "tool-input-start") this.#inputStarts.set(chunk.id, chunk);
    else if (!DROPPED.includes(chunk.type)) this.#held.push(chunk);
  }

  async *#takeText(type: string, event: string | undefined, chunk: Part): AsyncGenerator<Part> {
    const key = `${type} ${chunk.id}`;
    let block = this.#open.get(key);
    if (!block) {
      const index = this.#blocks.length;
      // A provider may use an id again while the gate still holds text of the earlier block.
      const id = this.#ids.has(key) ? `${chunk.id}-${index}` : String(chunk.id);
      block = { index, id, type, received: "", released: "" };
      this.#ids.add(key);
      this.#blocks.push(block);
      this.#open.set(key, block);
      yield { type: `${type}-start`, id };
    }
    block.metadata = chunk.providerMetadata ?? block.metadata;
    if (event === "end") {
      this.#open.delete(key);
      if (block.received) yield* this.#show(await this.gate.endPart(block.index));
    } else if (chunk.delta) {
      block.received += chunk.delta;
      yield* this.#show(await this.gate.pushPart(block.index, chunk.delta, kindOf(type)));
    }
  }

  *#show(parts: Released[]): Generator<Part> {
    for (const { part, text, ended } of parts) {
      const block = this.#blocks[part as number] as Block;
      block.released += text;
      if (text) yield { type: `${block.type}-delta`, id: block.id, delta: text };
      if (ended) yield* this.#close(block);
    }
  }

  /** Metadata can quote or sign the text, so it goes out last, and only with unchanged text. */
  *#close(block: Block): Generator<Part> {
    if (block.isClosed) return;
    block.isClosed = true;
    const providerMetadata = block.released === block.received ? block.metadata : undefined;
    const end = { type: `${block.type}-end`, id: block.id, providerMetadata };
    yield block.type === "text" && block.released ? this.arrivals.annotate(end) : end;
  }

  async *#finish(finish: Part): AsyncGenerator<Part> {
    const calls = this.#held.filter(isCall).map(showCall);
    this.#hasEnded = true;
    const end = await this.gate.finish(calls, showFinishReason(finish.finishReason));
    const held = await judgeToolParts(this.run, this.#held, end.response);
    yield* this.#show(end.parts);
    // A transform can give text to a response that had none.
    if (end.rest) {
      const id = "hookcell";
      yield { type: "text-start", id };
      yield { type: "text-delta", id, delta: end.rest };
      yield this.arrivals.annotate({ type: "text-end", id });
    }
    for (const block of this.#blocks) yield* this.#close(block);
    for (const part of held) yield* isCall(part) ? this.#showCall(part) : [part];

    const isUnchanged =
      this.#blocks.every((block) => block.released === block.received) &&
      held.every((part, index) => part === this.#held[index]);
    yield isUnchanged
      ? finish
      : { ...finish, providerMetadata: withoutLogprobs(finish.providerMetadata) };
  }

  *#showCall(call: Part): Generator<Part> {
    const start = this.#inputStarts.get(call.toolCallId);
    if (start) {
      yield { ...start, toolName: call.toolName };
      yield { type: "tool-input-delta", id: start.id, delta: String(call.input) };
      yield { type: "tool-input-end", id: start.id };
    }
    yield this.arrivals.annotate(call);
  }
}

export function gateStream(
  run: Run,
  arrivals: Arrivals,
  gate: StreamGate,
  source: ReadableStream<Part>,
): ReadableStream<Part> {
  return ReadableStream.from(new GatedStream(run, arrivals, gate).chunks(source));
}

/** Holds a whole response, and streams it once `judge` has passed it. */
export function bufferStream(
  source: ReadableStream<Part>,
  judge: (whole: ModelResult) => Promise<ModelResult>,
): ReadableStream<Part> {
  async function* chunks(): AsyncGenerator<Part> {
    const content: Part[] = [];
    const open = new Map<string, Part>();
    let finish: Part | undefined;
    for await (const chunk of source) {
      const [, type, event] = BLOCK_CHUNK.exec(chunk.type) ?? [];
      if (type) {
        const key = `${type} ${chunk.id}`;
        const part = open.get(key) ?? { type, text: "" };
        if (!open.has(key)) content.push(part);
        part.text += chunk.delta ?? "";
        part.providerMetadata = chunk.providerMetadata ?? part.providerMetadata;
        if (event === "end") open.delete(key);
        else open.set(key, part);
      } else if (chunk.type === "finish") finish = chunk;
      else if (PASSED.includes(chunk.type)) yield chunk;
      else if (![...DROPPED, "tool-input-start"].includes(chunk.type)) content.push(chunk);
    }
    if (!finish) throw new Error(BROKE_OFF);
    try {
      const { finishReason = "other", providerMetadata } = finish;
      const judged = await judge({ content, finishReason, providerMetadata });
      yield* judged.content.flatMap(chunksOf);
      yield { ...finish, providerMetadata: judged.providerMetadata };
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      yield { type: "error", error };
    }
  }
  return ReadableStream.from(chunks());
}

function chunksOf(part: Part, index: number): Part[] {
  if (!hasText(part)) return [part];
  const id = String(index);
  return [
    { type: `${part.type}-start`, id },
    { type: `${part.type}-delta`, id, delta: part.text },
    { type: `${part.type}-end`, id, providerMetadata: part.providerMetadata },
  ];
}
