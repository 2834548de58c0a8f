import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type ApiError, signIn } from "./api";
import { Problem } from "./parts/common";

export function SignIn({ why, onDone }: { why?: string; onDone: () => void }): JSX.Element {
  const [token, setToken] = useState("");
  const [problem, setProblem] = useState(why);

  function submit(event: Event): void {
    event.preventDefault();
    signIn(token.trim()).then(onDone, (error: ApiError) => setProblem(error.message));
  }

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <span class="brand">Hookcell</span>
        <h1>Sign in</h1>
        <p class="muted">Answer what your AI agents ask, and see what their guards did.</p>
        <label>
          Your token
          <input
            type="password"
            autocomplete="current-password"
            required
            autofocus
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <Problem message={problem} />
        <button class="primary">Sign in</button>
        <p class="muted small">No token yet? Whoever runs Hookcell can make you one with:</p>
        <code class="block">hookcell console token add NAME</code>
      </form>
    </main>
  );
}
