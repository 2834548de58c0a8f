// The summaries of what matches the filters. Each part of them is a link that narrows it.

import type { JSX } from "preact";

import { Text } from "../parts/text";
import type { Query } from "../route";
import { count, DECISIONS, decisionWords, duration, moment, reasonWords } from "../words";
import { filtered } from "./filters";
import type { Counts, Report } from "./log";

/** Fewer would be so wide that they no longer look like bars. */
const MIN_BARS = 30;

interface Props {
  report: Report;
  query: Query;
}

export function Totals({ counts, query }: { counts: Counts; query: Query }): JSX.Element {
  return (
    <div class="totals">
      {DECISIONS.map((decision) => (
        <a
          class={decision}
          href={filtered(query, { decision: query.decision === decision ? undefined : decision })}
          aria-current={query.decision === decision ? "true" : undefined}
        >
          <strong>{counts[decision].toLocaleString("en")}</strong> {decisionWords[decision]}
        </a>
      ))}
    </div>
  );
}

function sum(counts: Counts): number {
  return DECISIONS.reduce((total, decision) => total + counts[decision], 0);
}

function shortMoment(time: number): string {
  const parts = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
  return new Date(time).toLocaleString(undefined, parts);
}

export function Chart({ report, query }: Props): JSX.Element {
  const width = report.bucket_seconds * 1000;
  const starts = report.buckets.map(({ start }) => Date.parse(start));
  // A short span is drawn at the end of a longer one, in which nothing else matches.
  const blanks = Math.max(0, MIN_BARS - starts.length);
  const most = Math.max(1, ...report.buckets.map(sum));
  return (
    <figure class="chart">
      <figcaption class="muted small one-line">
        Up to {count(most, "step")} in each bar of {duration(width)}
      </figcaption>
      <div class="bars">
        {Array.from({ length: blanks }, () => (
          <span />
        ))}
        {report.buckets.map((bucket) => {
          const present = DECISIONS.filter((decision) => bucket[decision] > 0);
          if (present.length === 0) return <span />;
          const parts = present.map((one) => `${decisionWords[one]} ${bucket[one]}`);
          const until = new Date(Date.parse(bucket.start) + width).toISOString();
          // Sixty stops would be in a keyboard's way, and the Time filter does the same.
          return (
            <a
              href={filtered(query, { since: bucket.start, until })}
              title={`${moment(bucket.start)}: ${parts.join(", ")}`}
              tabIndex={-1}
            >
              {present.map((one) => (
                <span class={one} style={{ height: `${(100 * bucket[one]) / most}%` }} />
              ))}
            </a>
          );
        })}
      </div>
      <div class="line muted small">
        <span>{starts.length > 0 && shortMoment(Math.min(...starts) - blanks * width)}</span>
        <span>{starts.length > 0 && shortMoment(Math.max(...starts) + width)}</span>
      </div>
    </figure>
  );
}

export function Reasons({ report, query }: Props): JSX.Element {
  const most = report.reasons[0]?.count ?? 1;
  return (
    <section class="card reasons">
      <h2>Commonest reasons</h2>
      {report.reasons.length === 0 && <p class="muted">No guard objected to these steps.</p>}
      <ol>
        {report.reasons.map(({ guard, reason, count }) => (
          <li>
            <span class="line">
              <span class="one-line" title={reason ?? undefined}>
                <Text of={reason ? reasonWords(reason) : "No reason given"} />{" "}
                {guard && (
                  // The order changes while the log is read, so there is nothing to click yet.
                  <a class="small" href={report.complete ? filtered(query, { guard }) : undefined}>
                    <Text of={guard} />
                  </a>
                )}
              </span>
              <strong>{count.toLocaleString("en")}</strong>
            </span>
            <span class="share" style={{ width: `${(100 * count) / most}%` }} />
          </li>
        ))}
      </ol>
    </section>
  );
}
