// What the API tells of the audit log, and the words for one step's outcome.

import { type Decision, decisionWords } from "../words";

export type Counts = Record<Decision, number>;

export interface Emission {
  key: string;
  id: string;
  time: string;
  agent: string | null;
  project: string | null;
  session: string | null;
  point: string;
  tool: string | null;
  decision: Decision;
  action: string | null;
  enforced: boolean;
  reason: string | null;
  message: string | null;
  guards: string[];
  answered_by: string | null;
}

export interface Report {
  complete: boolean;
  progress: number;
  total: number;
  counts: Counts;
  bucket_seconds: number;
  buckets: (Counts & { start: string })[];
  reasons: { guard: string | null; reason: string | null; count: number }[];
  choices: { agents: string[]; projects: string[]; guards: string[] };
  emissions: Emission[];
  next: string | null;
}

export function outcomeWords({ decision, enforced, reason }: Emission): string {
  if (reason === "approval_pending") return "Asked a person";
  return enforced || decision === "allow" ? decisionWords[decision] : "Only watched";
}
