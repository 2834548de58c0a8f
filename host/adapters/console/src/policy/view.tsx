import type { JSX } from "preact";

import { useResource } from "../api";
import { Badge, Facts, Pending } from "../parts/common";
import { Text } from "../parts/text";
import { pointWords, profileWords } from "../words";
import { type Guard, GuardCard } from "./guard";
import { Trial } from "./trial";

interface Layer {
  name: string;
  mode: string;
  resolver: string | null;
}

interface Point {
  point: string;
  closed: boolean;
  passes: { layer: number; profile: string; sequential: boolean; guards: string[] }[];
}

interface Description {
  digest: string;
  warnings: string[];
  layers: Layer[];
  guards: Guard[];
  points: Point[];
}

const resolverWords: Record<string, string> = {
  queue: "Questions come to this page, while the agent waits.",
  deferred: "Questions come to this page, and the agent tries again later.",
  terminal: "Questions are asked at the terminal.",
  command: "Questions go to a program.",
};

export function Policy(): JSX.Element {
  const { data, error } = useResource<Description>("policy");
  return (
    <div class="stack">
      <div class="heading">
        <div>
          <h1>Policy</h1>
          <p class="muted">Guards check each step that an agent takes. These are in force.</p>
        </div>
      </div>
      {data ? <Described policy={data} /> : <Pending what="the policy" error={error} />}
    </div>
  );
}

function Described({ policy }: { policy: Description }): JSX.Element {
  return (
    <>
      {policy.warnings.map((warning) => (
        <p class="notice ask">
          <Text of={warning} />
        </p>
      ))}
      <Trial />
      <section class="card stack tight">
        <h2>What runs when</h2>
        <ol class="points">
          {policy.points.map((point) => (
            <PointRow point={point} isLayered={policy.layers.length > 1} />
          ))}
        </ol>
      </section>
      <h2>The guards</h2>
      <div class="guards">
        {policy.guards.map((guard) => (
          <GuardCard guard={guard} layer={policy.layers[guard.layer]?.name} />
        ))}
      </div>
      <Layers policy={policy} />
    </>
  );
}

function PointRow({ point, isLayered }: { point: Point; isLayered: boolean }): JSX.Element {
  return (
    <li>
      <div>
        <h3>{pointWords(point.point)}</h3>
        <code class="muted small">{point.point}</code>
      </div>
      <div class="stack tight">
        {point.closed && (
          <p>
            <Badge tone="deny">Always blocked</Badge> No guard is set up for this step.
          </p>
        )}
        {!point.closed && point.passes.length === 0 && <p class="muted">Nothing is checked.</p>}
        {point.passes.map(({ layer, profile, sequential, guards }) => (
          <div>
            <ol class={sequential ? "chips ordered" : "chips"}>
              {guards.map((name) => (
                <li>
                  <Text of={name} />
                </li>
              ))}
            </ol>
            <p class="muted small" title={profile}>
              {isLayered && `From layer ${layer + 1}. `}
              {guards.length > 1 && profileWords(profile)}
            </p>
          </div>
        ))}
      </div>
    </li>
  );
}

function Layers({ policy }: { policy: Description }): JSX.Element {
  return (
    <section class="card stack tight">
      <h2>Where it comes from</h2>
      {policy.layers.length > 1 && (
        <p class="muted">A later layer can add guards, and can never loosen an earlier one.</p>
      )}
      <ol class="opinions">
        {policy.layers.map(({ name, mode, resolver }, index) => (
          <li>
            <strong>
              Layer {index + 1}: <Text of={name} />
            </strong>
            <p>
              {mode === "enforce" ? "It is enforced. " : "It only watches, and stops nothing. "}
              {resolverWords[resolver ?? ""] ??
                (index === 0
                  ? "It names no approver, so a question is a no unless the agent can ask you itself."
                  : "It names no approver of its own.")}
            </p>
          </li>
        ))}
      </ol>
      <Facts of={{ "Fingerprint, as in the log": policy.digest }} />
    </section>
  );
}
