// The questions that wait, kept so that their list never shifts.

import { useMemo, useRef, useState } from "preact/hooks";

import { type ApiError, useResource } from "../api";
import { stepWords } from "../words";

export const POLL_MS = 1_000;

export interface Verdict {
  decision: "allow" | "deny" | "transform";
  reason?: string;
  message?: string;
  approval?: object;
  warnings?: { reason?: string; message?: string }[];
}

export interface Question {
  id: string;
  asked_at: string;
  expires_at: string;
  deferred?: boolean;
  target_text: string;
  proposals: { index: number; name: string; target_text: string }[];
  request: {
    interception_point: string;
    verdict: Verdict;
    verdicts: { index: number; name: string; verdict: Verdict }[];
    context: {
      agent: { id: string; framework?: string };
      session: { id: string };
      tool_call?: { name: string; args?: unknown };
      extensions?: { hookcell?: { project?: unknown; cwd?: unknown; redacted?: unknown } };
    };
  };
}

export type Ending =
  { status: "approved" | "rejected"; by: string | null; at: string } | { status: "expired" };
export type Standing = { status: "waiting"; question: Question } | Ending;

export interface Queue {
  /** Every question seen, in order of arrival. One that has ended keeps its place. */
  rows: Question[];
  waiting: Set<string>;
  /** Whether the policy sends questions here. Undefined until the first answer. */
  queued?: boolean;
  /** The server's clock, since the reader's may be wrong. */
  now: number;
  error?: ApiError;
  clearEnded: () => void;
}

interface Listing {
  approvals: Question[];
  queued: boolean;
  now: string;
}

export function useQueue(): Queue {
  const { data, error } = useResource<Listing>("approvals", () => POLL_MS);
  const seen = useRef(new Map<string, Question>()).current;
  const [, setCleared] = useState(0);
  const waiting = useMemo(() => {
    for (const question of data?.approvals ?? []) seen.set(question.id, question);
    return new Set(data?.approvals.map(({ id }) => id));
  }, [data]);

  function clearEnded(): void {
    for (const id of seen.keys()) if (!waiting.has(id)) seen.delete(id);
    setCleared((times) => times + 1);
  }

  const now = data ? Date.parse(data.now) : Date.now();
  return { rows: [...seen.values()], waiting, queued: data?.queued, now, error, clearEnded };
}

export function title({ request }: Question): string {
  return stepWords(request.interception_point, request.context.tool_call?.name);
}

/** The places whose values the policy keeps from approvers. */
export function hiddenPlaces({ request }: Question): string[] {
  const redacted = request.context.extensions?.hookcell?.redacted;
  return Array.isArray(redacted) ? redacted.map(String) : [];
}
