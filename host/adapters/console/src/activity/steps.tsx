import type { JSX } from "preact";
import { useRef } from "preact/hooks";

import { Badge } from "../parts/common";
import { Text } from "../parts/text";
import { link, type Query } from "../route";
import { moment, reasonWords, stepWords } from "../words";
import { filtered } from "./filters";
import { type Emission, outcomeWords, type Report } from "./log";

/** The report's steps. While it is polled they only grow at the end, so that no row moves. */
function useSteadySteps(report: Report): Emission[] {
  const shown = useRef(report.emissions);
  const previous = useRef(report);
  // A report that follows a complete one comes from the Refresh button.
  const isRefresh = previous.current !== report && previous.current.complete;
  const keepsPlaces = shown.current.every(({ key }, at) => report.emissions[at]?.key === key);
  if (isRefresh || keepsPlaces) shown.current = report.emissions;
  previous.current = report;
  return shown.current;
}

export function Steps({ report, query }: { report: Report; query: Query }): JSX.Element {
  const newestFirst = useSteadySteps(report);
  const inOrder = !!query.session;
  const steps = inOrder ? newestFirst.toReversed() : newestFirst;
  return (
    <section class="card stack tight">
      <h2>{inOrder ? "This session, in order" : "Steps, newest first"}</h2>
      <ol class="steps">
        {steps.map((step) => (
          <li key={step.key}>
            <Step step={step} query={query} />
          </li>
        ))}
      </ol>
      <div class="line">
        <span>{query.before && <a href={filtered(query, {})}>← Newest steps</a>}</span>
        {report.next && (
          <a href={filtered(query, { before: newestFirst.at(-1)?.key })}>Older steps →</a>
        )}
      </div>
    </section>
  );
}

function Step({ step, query }: { step: Emission; query: Query }): JSX.Element {
  const why = [step.guards.join(", "), step.reason && reasonWords(step.reason)].filter(Boolean);
  const answer = step.answered_by ? ` (answered by ${step.answered_by})` : "";
  return (
    <a href={link(`activity/${step.key}`, query)}>
      <Badge tone={step.enforced ? step.decision : undefined}>{outcomeWords(step)}</Badge>
      <strong class="one-line">
        <Text of={stepWords(step.point, step.tool)} />
      </strong>
      <span class="why one-line">
        <Text of={why.join(": ") + answer} />
      </span>
      <span class="muted small one-line">
        <Text of={step.agent ?? ""} />
      </span>
      <time class="muted small" dateTime={step.time}>
        {moment(step.time)}
      </time>
    </a>
  );
}
