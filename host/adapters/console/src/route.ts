// The page's place is in the URL's fragment, as `#/VIEW/ID?QUERY`.

import { useEffect, useState } from "preact/hooks";

export type Query = Record<string, string | undefined>;

export interface Route {
  view: string;
  id?: string;
  query: Query;
}

export function search(query: Query): string {
  const set = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]);
  return set.length > 0 ? `?${new URLSearchParams(set)}` : "";
}

export function link(path: string, query: Query = {}): string {
  return `#/${path}${search(query)}`;
}

function current(): Route {
  const [, view, id, query] = /^#\/(\w+)(?:\/([\w-]+))?[^?]*(\?.*)?/.exec(location.hash) ?? [];
  return { view: view ?? "approvals", id, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
