// One step from the log: each guard's verdict, and how they became one.

import type { JSX } from "preact";

import { useResource } from "../api";
import { pretty } from "../json";
import { Badge, Facts, OpenedHeading, Opinion, Pending } from "../parts/common";
import { Text } from "../parts/text";
import { link, type Query } from "../route";
import { count, type Decision, moment, reasonWords } from "../words";
import { combinedWords, stanceWords, stepWords } from "../words";
import { type Emission, outcomeWords } from "./log";

interface Detail extends Emission {
  profile: string;
  combined: string;
  verdicts: {
    name: string | null;
    decision: Exclude<Decision, "ask">;
    reason: string | null;
    substituted_for: string | null;
    decided: boolean;
    micros: number | null;
  }[];
  not_run: number;
  resolved_by: "approval" | "rejection" | null;
  line: unknown;
}

const actionWords: Record<string, string> = {
  passed: "It went ahead as it was.",
  rewrote: "It went ahead, rewritten.",
  asked: "It was put to a person.",
  blocked: "It did not go ahead.",
  withheld: "It ran, and a notice replaced its output.",
  stopped: "It ran, and the turn was ended to keep its output from the model.",
  warned: "The answer had been shown already, so a warning followed it.",
};

function answerWords({ reason, resolved_by, answered_by }: Detail): string | null {
  if (reason === "approval_pending") return "A person was asked, and had not answered yet";
  if (resolved_by === "approval") return `Approved by ${answered_by ?? "a person"}`;
  return resolved_by && (answered_by ? `Rejected by ${answered_by}` : "Asked for, and not given");
}

export function OpenEmission({ id, query }: { id: string; query: Query }): JSX.Element {
  const { data, error } = useResource<Detail>(`activity/${id}`);
  return (
    <div class="stack narrow">
      <a href={link("activity", query)}>← Back to the activity</a>
      {data ? <Step step={data} /> : <Pending what="the step" error={error} />}
    </div>
  );
}

function Step({ step }: { step: Detail }): JSX.Element {
  const why = step.message ?? (step.reason && reasonWords(step.reason));
  return (
    <article class="card stack">
      <div class="line">
        <OpenedHeading text={stepWords(step.point, step.tool)} focus />
        <Badge tone={step.enforced ? step.decision : undefined}>{outcomeWords(step)}</Badge>
      </div>
      <p>
        {actionWords[step.action ?? ""]}{" "}
        {!step.enforced && "The policy was only watching, so its verdict had no effect. "}
        {why && <Text of={why} />}
      </p>
      <Facts
        of={{
          Time: moment(step.time),
          Agent: step.agent,
          Project: step.project,
          Approval: answerWords(step),
          Session: step.session && (
            <a href={link("activity", { session: step.session })} title="Follow this session">
              <Text of={step.session} />
            </a>
          ),
        }}
      />
      <Verdicts step={step} />
      <details>
        <summary>The line in the log</summary>
        <p class="muted small">
          The log never holds a command, a prompt or a result. Where a coding agent’s transcript
          still has it, <code>hookcell explain {step.id}</code> shows it.
        </p>
        <code class="block">
          <Text of={pretty(step.line)} />
        </code>
      </details>
    </article>
  );
}

function Verdicts({ step }: { step: Detail }): JSX.Element {
  // The log does not say whether one guard's deny was a question, only whether the step became one.
  const wasAsked = step.decision === "ask" || step.resolved_by !== null;
  return (
    <section class="stack tight">
      <h3>What each guard said</h3>
      <ol class="opinions">
        {step.verdicts.map(({ name, decision, reason, substituted_for, decided, micros }) => (
          <Opinion
            name={name ?? "A guard"}
            tone={decision === "deny" && wasAsked ? "ask" : decision}
            stance={decision === "deny" ? "Objects" : stanceWords[decision]}
            says={reason && reasonWords(reason)}
          >
            <p class="muted small">
              {decided && <strong>This one decided. </strong>}
              {substituted_for && "It failed, and the policy counts that as an allow. "}
              {micros !== null && `Took ${(micros / 1000).toFixed(2)} ms.`}
            </p>
          </Opinion>
        ))}
      </ol>
      {step.not_run > 0 && <p class="muted">{count(step.not_run, "later guard")} never ran.</p>}
      <p class="notice" title={step.profile}>
        <Text of={combinedWords(step.combined)} />
      </p>
    </section>
  );
}
