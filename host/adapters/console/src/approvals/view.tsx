import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { useResource } from "../api";
import { children, parseExact } from "../json";
import { Badge, Empty, Pending } from "../parts/common";
import { Text } from "../parts/text";
import { link } from "../route";
import { duration } from "../words";
import { OpenQuestion } from "./question";
import { POLL_MS, type Question, type Queue, type Standing, title } from "./queue";

interface Props {
  queue: Queue;
  id?: string;
  approver?: string;
}

export function Approvals({ queue, id, approver }: Props): JSX.Element {
  const { rows, waiting, error } = queue;
  const open = id ?? rows[0]?.id;

  function clear(): void {
    queue.clearEnded();
    if (id && !waiting.has(id)) location.hash = link("approvals");
  }

  return (
    <div class={id ? "approvals opened" : "approvals"}>
      <div class="heading">
        <div>
          <h1>Approvals</h1>
          <p class="muted">A guard stopped these steps. Each goes ahead only if you say so.</p>
        </div>
        {rows.length > 0 && (
          <button disabled={rows.length === waiting.size} onClick={clear}>
            Clear finished
          </button>
        )}
      </div>
      {open ? (
        <div class="panes">
          <ul class="questions" aria-label="Questions">
            {rows.map((question) => (
              <li key={question.id}>
                <Row question={question} queue={queue} isOpen={question.id === open} />
              </li>
            ))}
            {rows.length === 0 && <li class="muted">No other question is waiting.</li>}
          </ul>
          <div class="detail">
            <a class="back" href={link("approvals")}>
              ← All questions
            </a>
            <OpenQuestion key={open} id={open} queue={queue} approver={approver} focus={!!id} />
          </div>
        </div>
      ) : (
        <NoQuestions queue={queue} />
      )}
      {error && queue.queued !== undefined && (
        <p class="notice deny floating" role="alert">
          This list may be out of date. <Text of={error.message} /> Trying again…
        </p>
      )}
    </div>
  );
}

function NoQuestions({ queue }: { queue: Queue }): JSX.Element {
  if (queue.queued === undefined) return <Pending what="the questions" error={queue.error} />;
  return queue.queued ? (
    <Empty title="Nothing is waiting for you">
      <p>When a guard wants a person to decide, the question appears here by itself.</p>
    </Empty>
  ) : (
    <Empty title="The policy sends no questions here">
      <p>To answer them on this page, add this to hookcell.toml:</p>
      <code class="block">{'[approval]\nresolver = "deferred"'}</code>
    </Empty>
  );
}

/** The start of a target on one line, to tell questions apart. */
function gist(target: unknown): string {
  const text = (value: unknown): string =>
    typeof value === "string" ? value : JSON.stringify(value);
  const members = children(target).map(([key, value]) => `${key}: ${text(value)}`);
  return (members.join(", ") || text(target)).slice(0, 200);
}

function Row(props: { question: Question; queue: Queue; isOpen: boolean }): JSX.Element {
  const { question, queue, isOpen } = props;
  const { context } = question.request;
  const summary = useMemo(() => gist(parseExact(question.target_text)), [question.id]);
  return (
    <a href={link(`approvals/${question.id}`)} aria-current={isOpen ? "true" : undefined}>
      <span class="line">
        <strong>
          <Text of={title(question)} />
        </strong>
        {queue.waiting.has(question.id) ? (
          <Badge tone="ask">Waiting</Badge>
        ) : (
          <EndBadge id={question.id} />
        )}
      </span>
      <span>
        <Text of={summary} />
      </span>
      <span class="muted small">
        {duration(queue.now - Date.parse(question.asked_at))} ago · <Text of={context.agent.id} />
      </span>
    </a>
  );
}

function EndBadge({ id }: { id: string }): JSX.Element {
  const { data } = useResource<Standing>(
    `approvals/${id}`,
    ({ status }) => status === "waiting" && POLL_MS,
  );
  if (data?.status === "approved") return <Badge tone="allow">Approved</Badge>;
  if (data?.status === "rejected") return <Badge tone="deny">Rejected</Badge>;
  return <Badge>{data?.status === "expired" ? "Expired" : "Finished"}</Badge>;
}
