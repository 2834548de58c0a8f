// Plain words for the contract's terms.

export const DECISIONS = ["allow", "transform", "ask", "deny"] as const;
export type Decision = (typeof DECISIONS)[number];

export const decisionWords: Record<Decision, string> = {
  allow: "Allowed",
  transform: "Rewritten",
  ask: "Needed approval",
  deny: "Blocked",
};

/** What one guard says, which need not be what happens. */
export const stanceWords: Record<Decision, string> = {
  allow: "Allows",
  transform: "Rewrites",
  ask: "Asks a person",
  deny: "Blocks",
};

const points: Record<string, { when: string; step: string }> = {
  agent_startup: { when: "When the agent starts", step: "Start of a session" },
  input: { when: "When a prompt comes in", step: "Prompt" },
  pre_model_call: { when: "Before the model is called", step: "Request to the model" },
  post_model_call: { when: "After the model replies", step: "Reply from the model" },
  pre_tool_call: { when: "Before a tool runs", step: "Call of" },
  post_tool_call: { when: "After a tool has run", step: "Result of" },
  output: { when: "Before the answer goes out", step: "Agent’s answer" },
  agent_shutdown: { when: "When the agent stops", step: "End of a session" },
};

export function pointWords(point: string): string {
  return points[point]?.when ?? point;
}

/** Names a step, as in "Call of refund". */
export function stepWords(point: string, tool?: string | null): string {
  const step = points[point]?.step ?? point;
  return point.endsWith("_tool_call") ? `${step} ${tool ?? "a tool"}` : step;
}

const profiles: Record<string, string> = {
  "sequential/run_all": "All run in order, and the strictest answer wins.",
  "sequential/first_deny": "They run in order, until one objects.",
  "parallel/strictest": "All judge the original side by side, and the strictest answer wins.",
  "parallel/unanimous": "All judge the original side by side, and all must allow it.",
};

export function profileWords(profile: string): string {
  return profiles[profile] ?? profile;
}

/** The host's sentence on how verdicts were combined, without the profile's technical name. */
export function combinedWords(sentence: string): string {
  return sentence.replace(/^(sequential|parallel)\/\w+/, "The policy");
}

const reasons = new Map([
  ["approval_pending", "Waiting for a person’s answer"],
  ["host_error:approval_unresolved", "Nobody answered"],
  ["host_error:approval_resolver_failed", "No answer could be had from an approver"],
  ["host_error:composition_disagreement", "The guards disagree"],
  ["host_error:transform_conflict", "Several guards want different rewrites"],
  ["host_error:interceptor_failed", "The guard failed"],
  ["host_error:interceptor_timeout", "The guard ran out of time"],
  ["host_error:no_interceptor", "No guard is set up for this step"],
  ["host_error:context_invalid", "The step could not be read"],
  ["evaluate_only:would_deny", "Only watching: it would have blocked this"],
  ["evaluate_only:would_ask", "Only watching: it would have asked a person"],
  ["evaluate_only:would_transform", "Only watching: it would have rewritten this"],
  ["evaluate_only:would_label", "Only watching: it would have labelled the session"],
  ["evaluate_only:failed", "Only watching: it failed"],
]);

/** Explains one of the host's reasons, and spells a guard's own as words. */
export function reasonWords(reason: string): string {
  const spaced = reason.replace(/^host_error:/, "").replaceAll("_", " ");
  return reasons.get(reason) ?? spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 60) return count(seconds, "second");
  if (seconds < 3600) return count(Math.round(seconds / 60), "minute");
  if (seconds < 48 * 3600) return count(Math.round(seconds / 3600), "hour");
  return count(Math.round(seconds / 86400), "day");
}

/** A time in the reader's own zone and style. */
export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}
