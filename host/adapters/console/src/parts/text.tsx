// Text that came from an agent, a guard or a log. All of it goes through here.

import type { JSX } from "preact";

import { children } from "../json";

// Controls, characters with no width or no glyph, those that change direction, and spaces that
// pass for the usual one. Tabs and line feeds show as themselves.
const INVISIBLE = /((?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/gu;

function codePoint(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return `U+${hex.padStart(4, "0")}`;
}

export function hasInvisible(text: string): boolean {
  return text.search(INVISIBLE) >= 0;
}

/** For places that cannot hold an element, such as an `<option>`. */
export function spelled(text: string): string {
  return text.replace(INVISIBLE, (character) => `‹${codePoint(character)}›`);
}

/** The same JSON, with its invisible characters as escapes, for an editor. */
export function escaped(json: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(INVISIBLE, (character) => character.split("").map(escape).join(""));
}

export function Text({ of }: { of: string }): JSX.Element {
  const parts = of.split(INVISIBLE).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span class="invisible" title="An invisible character">
        {codePoint(part)}
      </span>
    ),
  );
  return <bdi dir="ltr">{parts}</bdi>;
}

/** A JSON value as a person reads it: members in rows, and strings without their escapes. */
export function Value({ of }: { of: unknown }): JSX.Element {
  const members = children(of);
  if (members.length === 0) {
    const isText = typeof of === "string" && of.trim() !== "";
    return (
      <span class={isText ? "value" : "value literal"}>
        <Text of={isText ? of : JSON.stringify(of)} />
      </span>
    );
  }
  return (
    <dl class="members">
      {members.map(([key, value]) => (
        <div class={children(value).length > 0 ? "nested" : undefined}>
          <dt>
            <Text of={Array.isArray(of) ? `[${key}]` : key} />
          </dt>
          <dd>
            <Value of={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
