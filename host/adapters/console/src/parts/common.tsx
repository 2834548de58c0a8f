// Small parts that every view uses.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import type { ApiError } from "../api";
import type { Decision } from "../words";
import { Text } from "./text";

interface Parent {
  children?: ComponentChildren;
}

export function Badge({ tone, children }: Parent & { tone?: Decision }): JSX.Element {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Empty({ title, children }: Parent & { title: string }): JSX.Element {
  return (
    <div class="card empty" role="status">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ message }: { message?: string }): JSX.Element | null {
  if (!message) return null;
  return (
    <p class="notice deny" role="alert">
      <Text of={message} />
    </p>
  );
}

/** Stands in for data that has not arrived. */
export function Pending({ what, error }: { what: string; error?: ApiError }): JSX.Element {
  if (!error || error.code === "still_reading") return <Empty title={`Loading ${what}…`} />;
  return (
    <Empty title={`Could not load ${what}`}>
      <Problem message={error.message} />
    </Empty>
  );
}

/** Labelled facts. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  const facts = Object.entries(of).filter(([, value]) => value);
  return (
    <dl class="facts">
      {facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{typeof value === "string" ? <Text of={value} /> : value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** The heading of something that was just opened. The keyboard goes on from it. */
export function OpenedHeading({ text, focus }: { text: string; focus: boolean }): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (focus) heading.current?.focus();
  }, [focus]);
  return (
    <h2 class="title" tabIndex={-1} ref={heading}>
      <Text of={text} />
    </h2>
  );
}

interface OpinionProps extends Parent {
  name: string;
  tone?: Decision;
  stance: string;
  says?: string | null;
}

/** One guard's verdict, as an item of a list of class `opinions`. */
export function Opinion({ name, tone, stance, says, children }: OpinionProps): JSX.Element {
  return (
    <li>
      <div class="line">
        <strong>
          <Text of={name} />
        </strong>
        <Badge tone={tone}>{stance}</Badge>
      </div>
      {says && (
        <p>
          <Text of={says} />
        </p>
      )}
      {children}
    </li>
  );
}
