import { render } from "preact";

import { App } from "./app";
import { keepsDigits } from "./json";

const tooOld = (
  <main class="sign-in card">
    <h1>This browser is too old</h1>
    <p>
      It would round large numbers, so you could approve another amount than the one you see. Please
      update it.
    </p>
  </main>
);

render(keepsDigits ? <App /> : tooOld, document.getElementById("app") ?? document.body);
