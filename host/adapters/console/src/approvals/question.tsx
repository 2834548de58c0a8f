// One question: what the agent wants, who objects, and how it ended.

import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";

import { useResource } from "../api";
import { children, parseExact } from "../json";
import { Facts, OpenedHeading, Opinion, Pending } from "../parts/common";
import { hasInvisible, Text, Value } from "../parts/text";
import { link } from "../route";
import { duration, moment, reasonWords } from "../words";
import { Answer } from "./answer";
import type { Ending, Question, Queue, Standing, Verdict } from "./queue";
import { hiddenPlaces, POLL_MS, title } from "./queue";

interface Props {
  id: string;
  queue: Queue;
  approver?: string;
  focus: boolean;
}

export function OpenQuestion({ id, queue, approver, focus }: Props): JSX.Element {
  const { data, error, reload } = useResource<Standing>(
    `approvals/${id}`,
    ({ status }) => status === "waiting" && POLL_MS,
  );
  // The server forgets an ended question's payload. What the reader was looking at stays.
  const kept = useRef(queue.rows.find((row) => row.id === id));
  if (data?.status === "waiting") kept.current ??= data.question;
  const question = kept.current;
  const ending = data && data.status !== "waiting" && <Ended ending={data} approver={approver} />;
  if (!question) return ending || <Pending what="the question" error={error} />;

  const left = duration(Date.parse(question.expires_at) - queue.now);
  return (
    <article class="card stack">
      <div>
        <OpenedHeading text={title(question)} focus={focus} />
        <p class="muted one-line">
          {ending ? "No longer waiting" : `Expires in ${left}`} · {id}
        </p>
      </div>
      <Origin question={question} />
      <Target question={question} />
      <Objections question={question} />
      <Answer question={question} ending={ending} onAnswered={reload} />
    </article>
  );
}

function Ended({ ending, approver }: { ending: Ending; approver?: string }): JSX.Element {
  if (ending.status === "expired") {
    return (
      <p class="notice" role="status">
        <strong>This question has expired.</strong> Its time ran out or the agent stopped waiting,
        and it can no longer be answered.
      </p>
    );
  }
  const who = ending.by === approver ? "You" : (ending.by ?? "Someone else");
  return (
    <p class={`notice ${ending.status === "approved" ? "allow" : "deny"}`} role="status">
      <strong>
        <Text of={who} /> {ending.status} this
      </strong>{" "}
      on {moment(ending.at)}.{who !== "You" && " Only the first answer counts."}
    </p>
  );
}

function Origin({ question }: { question: Question }): JSX.Element {
  const { agent, session, extensions } = question.request.context;
  const { project, cwd } = extensions?.hookcell ?? {};
  return (
    <Facts
      of={{
        [agent.framework === "mcp" ? "Server" : "Agent"]: agent.id,
        Project: typeof project === "string" && project,
        Directory: typeof cwd === "string" && cwd !== project && cwd,
        Session: (
          <a href={link("activity", { session: session.id })}>
            <Text of={session.id} />
          </a>
        ),
        Asked: moment(question.asked_at),
      }}
    />
  );
}

function holdsInvisible(value: unknown): boolean {
  if (typeof value === "string") return hasInvisible(value);
  return children(value).some(([key, child]) => hasInvisible(key) || holdsInvisible(child));
}

function Target({ question }: { question: Question }): JSX.Element {
  return useMemo(() => {
    const target = parseExact(question.target_text);
    const hidden = hiddenPlaces(question);
    const isCall = question.request.interception_point === "pre_tool_call";
    return (
      <section class="stack tight">
        <h3>{isCall ? "What the tool would be given" : "What would be passed on"}</h3>
        <div class="payload">
          <Value of={target} />
        </div>
        {holdsInvisible(target) && (
          <p class="notice ask">
            This holds invisible characters, shown here by their codes. They can make text read
            differently from how it acts.
          </p>
        )}
        {hidden.length > 0 && (
          <p class="muted small">
            The policy hides these values from you: <Text of={hidden.join(", ")} />
          </p>
        )}
      </section>
    );
  }, [question]);
}

function grounds({ message, reason }: Pick<Verdict, "message" | "reason">): string {
  return message ?? (reason ? reasonWords(reason) : "No reason was given.");
}

function isFromHost(verdict: Verdict): boolean {
  return verdict.reason?.startsWith("host_error:") ?? false;
}

function Objections({ question }: { question: Question }): JSX.Element {
  const { verdict: combined, verdicts } = question.request;
  const objections = verdicts.filter(({ verdict }) => verdict.decision === "deny");
  return (
    <section class="stack tight">
      <h3>Why you are asked</h3>
      <ul class="opinions">
        {isFromHost(combined) && (
          <Opinion
            name="The policy"
            tone="ask"
            stance="Asks you"
            says={grounds({ reason: combined.reason })}
          />
        )}
        {objections.map(({ name, verdict }) => (
          <Opinion
            name={name}
            tone={verdict.approval ? "ask" : "deny"}
            stance={verdict.approval ? "Asks you" : isFromHost(verdict) ? "Failed" : "Says no"}
            says={grounds(verdict)}
          >
            {children(verdict.approval).length > 0 && <Value of={verdict.approval} />}
          </Opinion>
        ))}
        {verdicts.flatMap(({ name, verdict }) =>
          (verdict.warnings ?? []).map((warning) => (
            <Opinion name={name} stance="Warns" says={grounds(warning)} />
          )),
        )}
      </ul>
    </section>
  );
}
