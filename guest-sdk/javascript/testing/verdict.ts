// The host's checks of a verdict, and its transforms.

import type { Point } from "../src/context.js";
import type { Json } from "../src/text.js";
import type { WireVerdict } from "../src/verdict.js";
import { HostError } from "./errors.js";
import { bytes, depth, find, isTable, leaves, MAX_DEPTH, type Table, wideIntegers } from "./json.js";
import { targetFault } from "./steps.js";

const MAX_CODE = 256;
const MAX_TEXT = 16 * 1024;
const MAX_LIST = 64;
const MAX_EVIDENCE = 10_240;
const MAX_PATH = 1024;
const LEAST_REWRITE_LIMIT = 16 << 20;

const ROOT = /^\$(policy_)?target/;
const STEP = /\.([\w-]+)|\["([\w-]+)"\]|\[(\d{1,19})\]/g;

type Part = [what: string, text: string | null | undefined, limit: number];

function invalid(why: string): HostError {
  return new HostError("verdict_invalid", why);
}

/** Throws if a part of the verdict is too long for the host to take in. */
export function checkSizes(verdict: WireVerdict, context: Table): void {
  const { decision, labels, warnings } = verdict;
  const rewrite = decision.tag === "transform" ? decision.val : undefined;
  const details = decision.tag === "escalate" ? decision.val : undefined;
  const parts: Part[] = [
    ["the reason", verdict.reason, MAX_CODE],
    ["the message", verdict.message, MAX_TEXT],
    ["the escalation's details", details, MAX_TEXT],
    ["the transform's path", rewrite?.path, MAX_PATH],
    ...labels.map((label): Part => ["a label", label, MAX_CODE]),
    ...warnings.map(({ reason }): Part => ["a warning's reason", reason, MAX_CODE]),
    ...warnings.map(({ message }): Part => ["a warning's message", message, MAX_TEXT]),
  ];
  if (rewrite && bytes(rewrite.value) > LEAST_REWRITE_LIMIT) {
    parts.push(["the transform's value", rewrite.value, 2 * bytes(JSON.stringify(context))]);
  }
  for (const [what, text, limit] of parts) {
    if (text && bytes(text) > limit) throw invalid(`${what} is over the limit of ${limit} bytes`);
  }
  if (Math.max(labels.length, warnings.length) > MAX_LIST) {
    throw invalid(`it has over ${MAX_LIST} labels or warnings`);
  }
  for (const text of [rewrite?.value, details, verdict.evidence]) {
    const value: unknown = JSON.parse(text ?? "null");
    if (depth(value) > MAX_DEPTH) throw invalid(`a value is over ${MAX_DEPTH} levels deep`);
    if ([...leaves(value)].some(([pointer]) => !pointer.isWellFormed())) {
      throw invalid("a key holds half of a surrogate pair");
    }
  }
}

/** Throws if the verdict breaks the contract. */
export function checkRules({ decision, reason, warnings, evidence }: WireVerdict): void {
  const isReserved = warnings.some((warning) => /^host_(error|warning):/.test(warning.reason));
  if (isReserved || reason?.startsWith("host_error:")) {
    throw invalid("it used a reason that is reserved for the host");
  }
  if (evidence !== null) {
    const members: unknown = JSON.parse(evidence);
    if (!isTable(members) || !Object.entries(members).every(isEvidence)) {
      throw invalid("evidence holds only a string `artefact` and a table of `verification_pointers`");
    }
    if (bytes(evidence) > MAX_EVIDENCE) throw invalid(`the evidence is over ${MAX_EVIDENCE} bytes`);
  }
  if (decision.tag === "escalate" && !decision.val.startsWith("{")) {
    throw invalid("an escalation's details must be an object");
  }
}

function isEvidence([key, value]: [string, Json]): boolean {
  if (key === "artefact") return value === null || typeof value === "string";
  const uris = key === "verification_pointers" && isTable(value) && Object.values(value);
  return uris && uris.every((uri) => typeof uri === "string");
}

function parsePath(path: string): (string | number)[] {
  const form = `\`${path}\` is no path: write \`$target\`, then \`.name\`, \`["name"]\` or \`[0]\` steps`;
  if (!ROOT.test(path)) throw new HostError("transform_target_forbidden", form);
  const rest = path.replace(ROOT, "");
  if (rest.replace(STEP, "") !== "") throw new HostError("transform_invalid", form);
  return [...rest.matchAll(STEP)].map(([, name, quoted, index]) => name ?? quoted ?? Number(index));
}

/** Applies a transform to the context's target, and returns that. */
export function transformed(context: Table, { path, value }: { path: string; value: string }): Json {
  const point = context.interception_point as Point;
  const steps = parsePath(path);
  if (point === "agent_startup" || point === "agent_shutdown") {
    throw new HostError("transform_target_forbidden", `nothing can be rewritten at ${point}`);
  }
  let [holder, place] = [context, "target"];
  for (const step of steps) {
    [holder, place] = [holder[place] as Table, String(step)];
    if (Array.isArray(holder) !== (typeof step === "number") || find(holder, [place]) === undefined) {
      throw new HostError(
        "transform_invalid",
        `\`${path}\` leads nowhere: to add a member, replace the object that will hold it`,
      );
    }
  }
  holder[place] = JSON.parse(value) as Json;
  const fault = targetFault(point, context.target);
  if (fault) throw new HostError("transform_invalid", fault);
  if (wideIntegers(context.target).size > 0) {
    throw new HostError("context_invalid", "write an integer beyond ±(2^53 − 1) as a string");
  }
  return context.target as Json;
}
