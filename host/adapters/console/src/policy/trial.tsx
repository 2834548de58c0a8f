// Tries a step against the policy, as `hookcell explain` does.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type ApiError, call } from "../api";
import { Opinion, Problem } from "../parts/common";
import { Text, Value } from "../parts/text";
import { combinedWords, type Decision, reasonWords, stanceWords } from "../words";

const KINDS = [
  { kind: "command", label: "A shell command", field: "Command", example: "git reset --hard" },
  { kind: "read", label: "Reading a file", field: "Path", example: "~/.ssh/id_rsa" },
  { kind: "write", label: "Writing a file", field: "Path", example: ".git/hooks/pre-commit" },
  {
    kind: "tool",
    label: "A call of a tool",
    field: "Arguments, as JSON",
    example: '{"amount": 9}',
  },
  { kind: "result", label: "What a tool printed", field: "Text", example: "" },
  { kind: "prompt", label: "A prompt", field: "Text", example: "" },
  { kind: "answer", label: "An agent’s answer", field: "Text", example: "" },
] as const;

const results = {
  passes: ["allow", "It would go ahead."],
  rewritten: ["transform", "It would go ahead, rewritten."],
  asked: ["ask", "It would need a person’s approval."],
  blocked: ["deny", "It would be blocked."],
} as const;

/** `explain` has more kinds of verdict than these, and each of the others blocks. */
const decisions: Record<string, Decision> = {
  allow: "allow",
  transform: "transform",
  liftable: "ask",
};

interface Explanation {
  result: keyof typeof results;
  guards: {
    name: string;
    mode: string;
    verdict: string | null;
    reason: string | null;
    message: string | null;
    details: string[];
    log: string[];
  }[];
  combined: string;
  rewritten?: unknown;
  changes: string[];
  remarks: string[];
}

export function Trial(): JSX.Element {
  const [chosen, setChosen] = useState<(typeof KINDS)[number]>(KINDS[0]);
  const [state, setState] = useState<{ busy?: true; answer?: Explanation; problem?: string }>({});

  function submit(event: Event): void {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    const fields = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    call<Explanation>("explain", fields).then(
      (answer) => setState({ answer }),
      (error: ApiError) => setState({ problem: error.message }),
    );
  }

  return (
    <section class="card stack tight">
      <h2>Try a step</h2>
      <p class="muted">See what the guards would say. Nothing is run, and nothing is logged.</p>
      <form class="trial" onSubmit={submit} onInput={() => state.busy ?? setState({})}>
        <label>
          Kind of step
          <select
            name="kind"
            onChange={(event) => setChosen(KINDS[event.currentTarget.selectedIndex] ?? KINDS[0])}
          >
            {KINDS.map(({ kind, label }) => (
              <option value={kind}>{label}</option>
            ))}
          </select>
        </label>
        {chosen.kind === "tool" && (
          <label>
            Tool
            <input name="tool" required autocapitalize="off" placeholder="refund" />
          </label>
        )}
        <label class="grow" key="text">
          {chosen.field}
          <textarea
            class="code"
            name="text"
            rows={1}
            required
            spellcheck={false}
            autocapitalize="off"
            placeholder={chosen.example}
          />
        </label>
        <button class="primary">Try it</button>
      </form>
      <div aria-live="polite">
        {state.busy && <p class="muted">Asking the guards…</p>}
        <Problem message={state.problem} />
        {state.answer && <Explained answer={state.answer} />}
      </div>
    </section>
  );
}

function stance(verdict: string | null): { tone?: Decision; stance: string } {
  if (verdict === null) return { stance: "Did not run" };
  const tone = decisions[verdict] ?? "deny";
  return { tone, stance: verdict === "fault" ? "Failed" : stanceWords[tone] };
}

function Lines({ of }: { of: string[] }): JSX.Element {
  return (
    <>
      {of.map((line) => (
        <p class="muted">
          <Text of={line} />
        </p>
      ))}
    </>
  );
}

function Explained({ answer }: { answer: Explanation }): JSX.Element {
  const [tone, headline] = results[answer.result];
  return (
    <div class="stack tight">
      <p class={`notice ${tone}`}>
        <strong>{headline}</strong>
      </p>
      {answer.rewritten !== undefined && (
        <div class="payload">
          <Value of={answer.rewritten} />
        </div>
      )}
      <ol class="opinions">
        {answer.guards.map(({ name, mode, verdict, reason, message, details, log }) => (
          <Opinion
            name={mode === "enforce" ? name : `${name} (only watching)`}
            {...stance(verdict)}
            says={message ?? (reason && reasonWords(reason))}
          >
            <Lines of={[...details, ...log]} />
          </Opinion>
        ))}
      </ol>
      <Lines of={[combinedWords(answer.combined), ...answer.remarks]} />
      {answer.changes.length > 0 && <h3>What would change it</h3>}
      <Lines of={answer.changes} />
    </div>
  );
}
