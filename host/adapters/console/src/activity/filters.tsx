// The filters. Each is a member of the URL's query, under the name that the API has for it.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { spelled } from "../parts/text";
import { link, type Query } from "../route";
import { DECISIONS, decisionWords } from "../words";
import type { Report } from "./log";

type Options = [value: string, label: string][];

const AGES: Options = [
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
];

/** A link to the first page of `query` with some filters changed. */
export function filtered(query: Query, changes: Query): string {
  return link("activity", { ...query, before: undefined, ...changes });
}

function isDate(text: string | undefined): text is string {
  return /^\d{4}-/.test(text ?? "") && !Number.isNaN(Date.parse(text ?? ""));
}

/** A time as a `datetime-local` field holds it. */
function localField(time: string | undefined): string {
  if (!isDate(time)) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

interface ChoiceProps {
  label: string;
  value?: string;
  options: Options;
  onPick: (value: string) => void;
}

function Choice({ label, value = "", options, onPick }: ChoiceProps): JSX.Element {
  // A link can hold a value that the log does not.
  const isKnown = value === "" || options.some(([known]) => known === value);
  return (
    <label>
      {label}
      <select value={value} onChange={(event) => onPick(event.currentTarget.value)}>
        <option value="">Any</option>
        {(isKnown ? options : [...options, [value, value] as const]).map(([value, text]) => (
          <option value={value}>{spelled(text)}</option>
        ))}
      </select>
    </label>
  );
}

export function Filters(props: { query: Query; choices?: Report["choices"] }): JSX.Element {
  const { query, choices } = props;
  const [wantsRange, setWantsRange] = useState(false);
  const isRange = wantsRange || isDate(query.since) || isDate(query.until);
  const set = (changes: Query): void => void (location.hash = filtered(query, changes));

  function pickTime(value: string): void {
    setWantsRange(value === "range");
    set({ since: value === "range" ? undefined : value, until: undefined });
  }

  const choice = (label: string, key: string, options: Options): JSX.Element => (
    <Choice
      label={label}
      value={query[key]}
      options={options}
      onPick={(value) => set({ [key]: value })}
    />
  );
  const named = (names: string[] = []): Options => names.map((name) => [name, name]);
  const bound = (label: string, key: string): JSX.Element => (
    <label class="wide">
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        value={localField(query[key])}
        onChange={({ currentTarget: { value } }) =>
          set({ [key]: value && new Date(value).toISOString() })
        }
      />
    </label>
  );

  return (
    <div class="filters" role="search">
      <Choice
        label="Time"
        value={isRange ? "range" : query.since}
        options={[...AGES, ["range", "From … to …"]]}
        onPick={pickTime}
      />
      {choice(
        "Decision",
        "decision",
        DECISIONS.map((decision) => [decision, decisionWords[decision]]),
      )}
      {choice("Guard", "guard", named(choices?.guards))}
      {choice("Agent", "agent", named(choices?.agents))}
      {choice("Project", "project", named(choices?.projects))}
      <label>
        Session
        <input
          type="search"
          placeholder="Any"
          key={query.session}
          defaultValue={query.session}
          onChange={(event) => set({ session: event.currentTarget.value.trim() })}
        />
      </label>
      {isRange && bound("From", "since")}
      {isRange && bound("To", "until")}
    </div>
  );
}
