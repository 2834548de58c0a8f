// Calls to the console's API, with the approver's token.

import { useEffect, useState } from "preact/hooks";

import { parseExact } from "./json";

const TOKEN = "hookcell-token";
const TIMEOUT_MS = 60_000;
const RETRY_MS = 2_000;

/** Sent on `window` when the token is forgotten. */
export const SIGNED_OUT = "hookcell-signed-out";

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN) !== null;
}

export async function signIn(token: string): Promise<void> {
  await send("session", token);
  sessionStorage.setItem(TOKEN, token);
}

export function signOut(why?: string): void {
  sessionStorage.removeItem(TOKEN);
  dispatchEvent(new CustomEvent(SIGNED_OUT, { detail: why }));
}

/** GETs `path`, or POSTs `body` to it. Every failure is an `ApiError`. */
export async function call<T>(path: string, body?: object): Promise<T> {
  try {
    return (await send(path, sessionStorage.getItem(TOKEN) ?? "", body)) as T;
  } catch (error) {
    if (hasToken() && ["bad_token", "no_approvers"].includes((error as ApiError).code)) {
      signOut("Your token is no longer accepted. It may have been revoked.");
    }
    throw error;
  }
}

async function send(path: string, token: string, body?: object): Promise<unknown> {
  // These routes carry payload. The others carry figures, which must be numbers to compute with.
  const parse = /^(approvals|explain)/.test(path) ? parseExact : JSON.parse;
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(`api/${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        Authorization: `Bearer ${encodeURIComponent(token)}`,
        ...(body && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    answer = parse((await response.text()) || "null");
  } catch {
    throw new ApiError("unreachable", "Hookcell does not answer. Check that it is still running.");
  }
  if (response.ok) return answer;
  const { code, message } = (answer as { error?: Partial<ApiError> } | null)?.error ?? {};
  throw new ApiError(code ?? "failed", message ?? `The server answered ${response.status}.`);
}

export interface Resource<T> {
  /** The last good answer. It stays while a later request fails. */
  data?: T;
  error?: ApiError;
  reload: () => void;
}

/** Loads `path`, and again after as many milliseconds as `again` gives. Failures are retried. */
export function useResource<T>(path: string, again?: (data: T) => number | false): Resource<T> {
  const [state, setState] = useState<{ path: string; data?: T; error?: ApiError }>({ path });
  const [reloads, setReloads] = useState(0);

  useEffect(() => {
    let timer: number | undefined;
    let wanted = true;
    async function load(): Promise<void> {
      let delay: number | false | undefined;
      try {
        const data = await call<T>(path);
        if (wanted) setState({ path, data });
        delay = again?.(data);
      } catch (caught) {
        const error = caught as ApiError;
        if (wanted) setState((old) => ({ ...(old.path === path && old), path, error }));
        delay = !["bad_request", "not_found", "no_log"].includes(error.code) && RETRY_MS;
      }
      if (wanted && delay) timer = setTimeout(load, delay);
    }
    void load();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, reloads]);

  return { ...(state.path === path && state), reload: () => setReloads(reloads + 1) };
}
