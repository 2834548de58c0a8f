// The ways to answer: approve as it is, pick a proposal, edit a value, or reject.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { type ApiError, call } from "../api";
import { parseExact } from "../json";
import { Problem } from "../parts/common";
import { Diff } from "../parts/diff";
import { Text } from "../parts/text";
import { Editor } from "./editor";
import { hiddenPlaces, type Question } from "./queue";

interface Props {
  question: Question;
  /** How the question ended, once it has. */
  ending?: JSX.Element | false;
  onAnswered: () => void;
}

export function Answer({ question, ending, onAnswered }: Props): JSX.Element {
  const [form, setForm] = useState<"edit" | "reject">();
  const [sent, setSent] = useState(false);
  const [problem, setProblem] = useState<string>();
  const target = useMemo(() => parseExact(question.target_text), [question]);

  async function send(verb: "approve" | "reject", body: object): Promise<void> {
    setSent(true);
    setProblem(undefined);
    try {
      await call(`approvals/${question.id}/${verb}`, body);
    } catch (caught) {
      const { code, message } = caught as ApiError;
      const tooLate = code === "not_waiting";
      setProblem(tooLate ? "Your answer came too late, and was not used." : message);
      setSent(tooLate);
    }
    onAnswered();
  }

  // While a form is open, the other ways to approve are off: they would ignore what was typed.
  const toggle = (name: typeof form): void => setForm(form === name ? undefined : name);
  return (
    <>
      <fieldset class="stack" disabled={sent || !!ending}>
        {question.proposals.map(({ index, name, target_text }) => (
          <section class="stack tight proposal">
            <h3>
              Rewrite proposed by <Text of={name} />
            </h3>
            <Reason question={question} index={index} />
            <Diff before={target} after={parseExact(target_text)} />
            <button disabled={!!form} onClick={() => send("approve", { pick: index })}>
              Approve with this rewrite
            </button>
          </section>
        ))}
        <section class="stack tight answer">
          <div class="buttons">
            <button class="primary" disabled={!!form} onClick={() => send("approve", {})}>
              Approve as it is
            </button>
            <button aria-expanded={form === "edit"} onClick={() => toggle("edit")}>
              {form === "edit" ? "Cancel" : "Edit…"}
            </button>
            <button
              class="danger"
              aria-expanded={form === "reject"}
              onClick={() => toggle("reject")}
            >
              {form === "reject" ? "Cancel" : "Reject…"}
            </button>
          </div>
          <p class="muted small">
            Approving overrules every objection above, and lets this step through once
            {question.deferred ? ", when the agent tries it again." : ". The agent is waiting."}
          </p>
        </section>
        {form === "edit" && (
          <Editor
            target={target}
            hidden={hiddenPlaces(question)}
            onApprove={(path, value) => send("approve", { path, value })}
          />
        )}
        {form === "reject" && (
          <Rejection onReject={(message) => send("reject", message ? { message } : {})} />
        )}
      </fieldset>
      {(ending || problem) && (
        <div class="stack tight outcome">
          {ending}
          <Problem message={problem} />
        </div>
      )}
    </>
  );
}

function Reason({ question, index }: { question: Question; index: number }): JSX.Element | null {
  const message = question.request.verdicts.find((shown) => shown.index === index)?.verdict.message;
  return message ? <p>{<Text of={message} />}</p> : null;
}

function Rejection({ onReject }: { onReject: (message: string) => void }): JSX.Element {
  const [message, setMessage] = useState("");
  return (
    <section class="stack tight">
      <label>
        Tell the agent why, or what to do instead (optional)
        <textarea
          rows={2}
          value={message}
          onInput={(event) => setMessage(event.currentTarget.value)}
        />
      </label>
      <button class="primary danger" onClick={() => onReject(message.trim())}>
        Send rejection
      </button>
    </section>
  );
}
