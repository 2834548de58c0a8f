import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

import { Activity } from "./activity/view";
import { hasToken, SIGNED_OUT, signOut, useResource } from "./api";
import { useQueue } from "./approvals/queue";
import { Approvals } from "./approvals/view";
import { Text } from "./parts/text";
import { Policy } from "./policy/view";
import { link, useRoute } from "./route";
import { SignIn } from "./sign-in";

const VIEWS = ["Approvals", "Activity", "Policy"];

export function App(): JSX.Element {
  const [state, setState] = useState<{ signedIn: boolean; why?: string }>({ signedIn: hasToken() });
  useLayoutEffect(() => {
    addEventListener(SIGNED_OUT, (event) => {
      setState({ signedIn: false, why: (event as CustomEvent<string | undefined>).detail });
    });
  }, []);
  if (state.signedIn) return <Console />;
  return <SignIn why={state.why} onDone={() => setState({ signedIn: true })} />;
}

function Console(): JSX.Element {
  const route = useRoute();
  const approver = useResource<{ approver: string }>("session").data?.approver;
  const queue = useQueue();
  const view = VIEWS.find((name) => name.toLowerCase() === route.view) ?? "Approvals";
  const waiting = queue.waiting.size;

  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${view} · Hookcell`;
  }, [view, waiting]);
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [view, route.id]);

  return (
    <>
      <header class="top">
        <span class="brand">Hookcell</span>
        <nav aria-label="Views">
          {VIEWS.map((name) => (
            <a href={link(name.toLowerCase())} aria-current={name === view ? "page" : undefined}>
              {name}
              {name === "Approvals" && (
                <span class={waiting > 0 ? "counter some" : "counter"}>
                  {waiting > 99 ? "99+" : waiting}
                </span>
              )}
            </a>
          ))}
        </nav>
        <span class="approver">
          <Text of={approver ?? ""} />
        </span>
        <button onClick={() => signOut()}>Sign out</button>
      </header>
      <main>
        {view === "Approvals" && <Approvals queue={queue} id={route.id} approver={approver} />}
        {view === "Activity" && <Activity route={route} />}
        {view === "Policy" && <Policy />}
      </main>
      <span class="unseen" role="status">
        Waiting for approval: {waiting}
      </span>
    </>
  );
}
