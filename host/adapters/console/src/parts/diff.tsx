import { diffLines, diffWordsWithSpace } from "diff";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { pretty } from "../json";
import { Text } from "./text";

// A diff takes quadratic time. Past this many edits, all is shown as removed and added.
const LIMIT = { maxEditLength: 500 };

interface Change {
  value: string;
  added?: boolean;
  removed?: boolean;
}

function lineChanges(before: string, after: string): Change[] {
  const whole = [
    { value: before, removed: true },
    { value: after, added: true },
  ];
  return diffLines(before, after, LIMIT) ?? whole;
}

/** Removed or added lines, with the words that `other` lacks marked. */
function marked(lines: string, other: string | undefined): JSX.Element[] {
  const words = other === undefined ? undefined : diffWordsWithSpace(other, lines, LIMIT);
  if (!words) return [<Text of={lines} />];
  return words
    .filter((word) => !word.removed)
    .map(({ value, added }) => (added ? <mark>{<Text of={value} />}</mark> : <Text of={value} />));
}

export function Diff({ before, after }: { before: unknown; after: unknown }): JSX.Element {
  const [old, fresh] = [pretty(before), pretty(after)];
  return useMemo(() => {
    if (old === fresh) return <p class="muted">Nothing changes.</p>;
    const changes = lineChanges(old, fresh);
    const blocks = changes.map(({ value, added, removed }, index) => {
      const [previous, next] = [changes[index - 1], changes[index + 1]];
      if (removed) return <del>{marked(value, next?.added ? next.value : undefined)}</del>;
      if (added) return <ins>{marked(value, previous?.removed ? previous.value : undefined)}</ins>;
      return <span>{<Text of={value} />}</span>;
    });
    return <div class="diff">{blocks}</div>;
  }, [old, fresh]);
}
