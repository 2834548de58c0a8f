// Changes one value of the target, and shows the result before it is approved.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { children, parseExact, type Place, places, pretty, replaced } from "../json";
import { Problem } from "../parts/common";
import { Diff } from "../parts/diff";
import { escaped, hasInvisible } from "../parts/text";

/** More than a person would scroll through. The others are edited through a parent. */
const MOST_CHOICES = 500;

interface Props {
  target: unknown;
  hidden: string[];
  onApprove: (path: string, value: unknown) => void;
}

/** The keys of a hidden place, given as a `$target` path or as a pointer into the context. */
function hiddenKeys(entry: string): string[] {
  if (!entry.startsWith("/")) return entry.match(/[\w-]+/g)?.slice(1) ?? [];
  const mirror = /^\/(target|tool_call\/args|tool_result\/value|messages|input|output|response)/;
  return entry.replace(mirror, "").split("/").slice(1);
}

/** Whether saving this place would overwrite a hidden value with its stand-in. */
function holdsHidden({ keys }: Place, hidden: string[][]): boolean {
  return hidden.some((inner) => keys.every((key, depth) => key === inner[depth]));
}

/** A text field would hide invisible characters and drop carriage returns, so those need JSON. */
function isPlainText(value: unknown): value is string {
  return typeof value === "string" && !hasInvisible(value);
}

export function Editor({ target, hidden, onApprove }: Props): JSX.Element {
  const choices = useMemo(() => {
    const kept = hidden.map(hiddenKeys);
    return places(target)
      .filter((place) => !holdsHidden(place, kept))
      .slice(0, MOST_CHOICES);
  }, [target]);
  const [place, setPlace] = useState(
    choices.find(({ value }) => children(value).length === 0) ?? choices[0],
  );
  if (!place) return <p class="notice">Every value is hidden from you, so none can be edited.</p>;

  return (
    <section class="stack tight">
      <label>
        What to change
        <select
          value={place.path}
          onChange={(event) => setPlace(choices[event.currentTarget.selectedIndex])}
        >
          {choices.map(({ path }) => (
            <option value={path}>{path.replace(/^\$target\.?/, "") || "Everything"}</option>
          ))}
        </select>
      </label>
      <Draft key={place.path} target={target} place={place} onApprove={onApprove} />
    </section>
  );
}

function Draft({
  target,
  place,
  onApprove,
}: Omit<Props, "hidden"> & { place: Place }): JSX.Element {
  const original = isPlainText(place.value) ? place.value : escaped(pretty(place.value));
  const asText = isPlainText(place.value);
  const [text, setText] = useState(original);
  let value: unknown;
  let problem: string | undefined;
  try {
    value = asText ? text : parseExact(text);
  } catch {
    problem = 'This is not valid JSON. Write a number as 12.5, and text in "double quotes".';
  }

  return (
    <>
      <label>
        {asText ? "New text" : "New value, as JSON"}
        <textarea
          class="code"
          rows={Math.min(12, original.split("\n").length + 1)}
          spellcheck={false}
          autocapitalize="off"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <Problem message={problem} />
      {!problem && <Diff before={target} after={replaced(target, place.keys, value)} />}
      <p class="muted small">The guards that have run do not check your change.</p>
      <button
        class="primary"
        disabled={!!problem || text === original}
        onClick={() => onApprove(place.path, value)}
      >
        Approve with my change
      </button>
    </>
  );
}
