/**
 * Judges what arrives from outside a run: user messages, and the results of client-side tools.
 *
 * The SDK stores nothing, and an application sends its own copy of the history with each turn. That
 * copy still holds what was denied or rewritten. So each response carries a note, in its provider
 * metadata, on what became of the arrivals before it. Later turns apply the note and judge nothing
 * twice, in whichever process they run.
 */

import { Blocked } from "../errors.js";
import { Step } from "../step.js";
import { isObject, same, toJson } from "../values.js";
import {
  isCall,
  partsOf,
  rebuildContent,
  rebuildOutput,
  showCall,
  showContent,
  showOutput,
} from "./content.js";
import type { Run } from "./run.js";
import { RESULT_DENIED } from "./tools.js";
import type { Message, Part } from "./types.js";

/** What became of one arrival. It holds only what the model was allowed to see. */
interface Fate {
  dropped?: true;
  content?: unknown;
  error?: string;
}

type Arrival = Message | Part;

/** The arrivals between two responses, and the later response if there is one yet. */
interface Turn {
  arrivals: Arrival[];
  answer?: Message;
}

function isMessage(arrival: Arrival): arrival is Message {
  return "role" in arrival;
}

function noteOn(answer: Message | undefined): unknown[] | undefined {
  const notes = partsOf(answer?.content ?? []).map(
    (part) => part.providerOptions?.hookcell?.arrivals,
  );
  return notes.find(Array.isArray);
}

export class Arrivals {
  readonly #run: Run;
  readonly #fates = new WeakMap<Arrival, Fate>();
  #note: Fate[] = [];
  /** The user messages before the newest that no response follows, and what became of each. */
  #unanswered: [Message, Fate][] = [];

  constructor(run: Run) {
    this.#run = run;
  }

  /** Gives the messages that may go on. It rejects if the newest user message is denied. */
  async admit(messages: Message[]): Promise<Message[]> {
    this.#unanswered = [];
    const parts = messages.flatMap((message) => partsOf(message.content));
    const calls = new Map(parts.filter(isCall).map((call) => [call.toolCallId, call]));
    for (const turn of this.#turns(messages)) await this.#settle(turn, calls);
    return messages.flatMap((message) => this.#apply(message));
  }

  /**
   * Gives a denied prompt without its unanswered user messages, if it has any. One of them may be
   * why its own turn was denied, and would then have every later turn denied too.
   */
  dropUnanswered(prompt: Message[]): Message[] | undefined {
    const rest = [...prompt];
    for (const [message, fate] of this.#unanswered.splice(0)) {
      const content = toJson(fate.content ?? showContent(partsOf(message.content)));
      const index = rest.findLastIndex(
        (one) => one.role === "user" && same(showContent(partsOf(one.content)), content),
      );
      if (fate.dropped || index < 0) continue;
      rest.splice(index, 1);
      fate.dropped = true;
      delete fate.content;
    }
    return rest.length < prompt.length ? rest : undefined;
  }

  /** Puts the note on the first part that a history keeps, if there is anything to note. */
  annotate(part: Part): Part {
    const arrivals = this.#note.splice(0);
    if (arrivals.length === 0) return part;
    return { ...part, providerMetadata: { ...part.providerMetadata, hookcell: { arrivals } } };
  }

  #turns(messages: Message[]): Turn[] {
    const turns: Turn[] = [];
    let arrivals: Arrival[] = [];
    for (const message of messages) {
      const parts = partsOf(message.content);
      // Text at the very end is the start of an answer that the application wrote for the model.
      const isPrefill = message === messages.at(-1) && !parts.some(isCall) && !noteOn(message);
      if (message.role === "user") {
        arrivals.push(message);
      } else if (message.role === "tool") {
        arrivals.push(
          ...parts.filter((part) => part.output && this.#run.isClientTool(part.toolName)),
        );
      } else if (message.role === "assistant" && !isPrefill) {
        turns.push({ arrivals, answer: message });
        arrivals = [];
      }
    }
    return [...turns, { arrivals }];
  }

  async #settle({ arrivals, answer }: Turn, calls: Map<unknown, Part>): Promise<void> {
    const note = noteOn(answer);
    const newest = arrivals.findLast(isMessage);
    const fates: Fate[] = [];
    for (const [index, arrival] of arrivals.entries()) {
      // From the end, since an application may cut the start of its history.
      const noted = note?.at(index - arrivals.length);
      let fate = this.#fates.get(arrival) ?? (isObject(noted) ? (noted as Fate) : undefined);
      // A user message that another one follows was never answered, so it may have been denied.
      const isUnanswered = isMessage(arrival) && arrival !== newest;
      if (!fate && (!answer || isUnanswered)) {
        fate = isMessage(arrival)
          ? await this.#judgeInput(arrival, isUnanswered)
          : await this.#judgeResult(arrival, calls.get(arrival.toolCallId));
      }
      this.#fates.set(arrival, (fate ??= {}));
      fates.push(fate);
      if (isUnanswered && !answer) this.#unanswered.push([arrival, fate]);
    }
    const isPlain = fates.length < 2 && fates.every((fate) => Object.keys(fate).length === 0);
    if (!answer) this.#note = isPlain ? [] : fates;
  }

  async #judgeInput(message: Message, mayDrop: boolean): Promise<Fate> {
    const { caller, session, signal } = this.#run;
    const content = showContent(partsOf(message.content));
    // A model wrote a sub-agent's request, so it must not count as the user's word. As an argument
    // it has been judged, and judging it as external text would void its placeholders.
    if (caller && Object.values(caller.args).includes(content)) return {};
    const step = Step.input(content, caller ? "external" : "user");
    const outcome = await session.judge(step, { signal });
    if (!outcome.proceeds && mayDrop) return { dropped: true };
    const { target, rewritten } = outcome;
    return rewritten ? { content: target.content } : {};
  }

  async #judgeResult(result: Part, call: Part | undefined): Promise<Fate> {
    const shown = showOutput(result.output);
    const isError = result.output?.type.startsWith("error");
    try {
      const content = await this.#run.call(showCall(call ?? result)).release(shown, isError);
      return content === shown ? {} : { content };
    } catch (error) {
      if (error instanceof Blocked) return { error: `${RESULT_DENIED} ${error.message}` };
      throw error;
    }
  }

  #apply(message: Message): Message[] {
    const parts = partsOf(message.content);
    if (message.role === "tool") {
      return [{ ...message, content: parts.map((part) => this.#applyToResult(part)) }];
    }
    const fate = this.#fates.get(message);
    if (fate?.dropped) return [];
    if (fate?.content === undefined) return [message];
    return [this.#replace(fate, { ...message, content: rebuildContent(parts, fate.content) })];
  }

  #applyToResult(part: Part): Part {
    const fate = this.#fates.get(part) ?? {};
    const { content, error } = fate;
    if (error)
      return this.#replace(fate, { ...part, output: { type: "error-text", value: error } });
    if (content === undefined) return part;
    return this.#replace(fate, { ...part, output: rebuildOutput(content, part.output) });
  }

  /** Version 7 of the SDK gives a replacement back at the next step, so it is known too. */
  #replace<T extends Arrival>(fate: Fate, replacement: T): T {
    this.#fates.set(replacement, fate);
    return replacement;
  }
}
