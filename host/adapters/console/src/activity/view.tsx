import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";

import { useResource } from "../api";
import { Empty, Pending } from "../parts/common";
import { link, type Query, type Route, search } from "../route";
import { count } from "../words";
import { Chain } from "./chain";
import { Chart, Reasons, Totals } from "./charts";
import { OpenEmission } from "./emission";
import { Filters } from "./filters";
import type { Report } from "./log";
import { Steps } from "./steps";

const READING_POLL_MS = 500;

export function Activity({ route: { id, query } }: { route: Route }): JSX.Element {
  return id ? <OpenEmission id={id} query={query} /> : <Overview query={query} />;
}

function Overview({ query }: { query: Query }): JSX.Element {
  const path = `activity${search(query)}`;
  const { data, error, reload } = useResource<Report>(
    path,
    ({ complete }) => !complete && READING_POLL_MS,
  );
  // The filters keep their choices while another report loads.
  const choices = useRef<Report["choices"] | undefined>(undefined);
  choices.current = data?.choices ?? choices.current;
  const [refreshes, setRefreshes] = useState(0);

  function refresh(): void {
    reload();
    setRefreshes(refreshes + 1);
  }

  return (
    <div class="stack">
      <div class="heading">
        <div>
          <h1>Activity</h1>
          <p class="muted">Each step that your agents took, and what the guards decided.</p>
        </div>
        <button onClick={refresh}>Refresh</button>
      </div>
      {error?.code === "no_log" ? (
        <Empty title="There is no log to show">
          <p>{error.message}</p>
        </Empty>
      ) : (
        <>
          <Chain key={refreshes} />
          <Filters query={query} choices={choices.current} />
          {data ? (
            <Results key={path} report={data} query={query} />
          ) : (
            <Pending what="the log" error={error} />
          )}
        </>
      )}
      {data && error && (
        <p class="notice deny floating" role="alert">
          This may be out of date. {error.message}
        </p>
      )}
    </div>
  );
}

function Results({ report, query }: { report: Report; query: Query }): JSX.Element {
  const reading = `Reading the log, newest first: ${Math.round(report.progress * 100)}%`;
  if (report.total === 0) {
    if (!report.complete) return <Empty title={reading} />;
    return search(query) ? (
      <Empty title="No step matches these filters">
        <a href={link("activity")}>Show everything</a>
      </Empty>
    ) : (
      <Empty title="Nothing has been logged yet">
        <p>Steps appear here once an agent has worked under this policy.</p>
      </Empty>
    );
  }
  return (
    <>
      <div class="summary">
        <section class="card stack tight">
          <h2 class="one-line">{report.complete ? count(report.total, "step") : reading}</h2>
          <Totals counts={report.counts} query={query} />
          <Chart report={report} query={query} />
        </section>
        <Reasons report={report} query={query} />
      </div>
      <Steps report={report} query={query} />
    </>
  );
}
