// Finds URLs, and gives each one up to the end of its authority, as in `https://user@host:1`.

/** Under these schemes, browsers take any number of slashes or backslashes, even none. */
const WEB_SCHEME = /(?:https?|wss?|ftp)$/i;
const SCHEME = /[a-z][a-z\d+.-]*$/i;
/** Longer than any scheme in use. It bounds the look back from each colon. */
const MAX_SCHEME = 40;
/** One more than can be allowed, so that text full of colons is not read again from each. */
const AFTER_COLON = /([/\\]{0,301})([^\s/?#]{0,301})/y;
/** What cannot go on a host: the end of a tag, of a link's text, or of a string in a list. */
const SURROUNDINGS = /[<>|]|\]\(|["'`][,:]|\\["n]/;
const TRAILING = ".,;:!*_\"'`)}";
const URL_KEY = /(?:^|[_-])(?:url|uri|href)s?$|[a-z](?:Url|Uri|URL|URI)s?$|^UR[LI]$/;

/** Yields the origins in a JSON value's strings and keys. */
export function* findUrls(value, key = "") {
  if (typeof value === "string") {
    yield* asWhole(value, URL_KEY.test(key));
    yield* inText(value);
  } else if (typeof value === "number" && URL_KEY.test(key)) {
    // A tool may turn it into text, and a number alone is an IP address.
    yield* asWhole(String(value), true);
  } else if (Array.isArray(value)) {
    for (const item of value) yield* findUrls(item, key);
  } else if (value !== null && typeof value === "object") {
    for (const [name, member] of Object.entries(value)) {
      yield* inText(name);
      yield* findUrls(member, name);
    }
  }
}

/** Where a tool would go if it gave the whole string to a URL parser, which drops line breaks. */
function* asWhole(text, mustBeUrl) {
  const joined = text.replace(/^[\0- ]+|[\t\n\r]/g, "").trimEnd();
  const [, scheme, slashes, authority] = /^([a-z][a-z\d+.-]*:)?([/\\]*)([^/?#]*)/i.exec(joined);
  if (scheme && (slashes.length >= 2 || WEB_SCHEME.test(scheme.slice(0, -1)))) {
    // A space fails a host, so this is prose, unless `@` makes it part of a user name.
    if (mustBeUrl || !authority.includes(" ") || authority.includes("@")) {
      yield origin(scheme, slashes, authority);
    }
  } else if (mustBeUrl) {
    // Clients add the scheme to `host/path`. A path or a query alone stays on the tool's own site.
    if (scheme) yield `https://${scheme}${slashes}${authority}`;
    else if (slashes !== "/" && !/^\.{0,2}$/.test(authority)) yield `https://${authority}`;
  } else if (!scheme && slashes === "//" && /^\S+$/.test(authority) && authority.includes(".")) {
    yield `https://${authority}`;
  }
}

/** The URLs in prose, markup, code or another URL's query. */
function* inText(text) {
  for (const { index } of text.matchAll(/:(?:\/\/|(?<=(?:https?|wss?|ftp):))/gi)) {
    const before = text.slice(Math.max(0, index - MAX_SCHEME), index);
    AFTER_COLON.lastIndex = index + 1;
    const [, slashes, run] = AFTER_COLON.exec(text);
    const scheme = (WEB_SCHEME.exec(before) ?? SCHEME.exec(before))?.[0];
    const authority = run.includes("@") || run.length > 300 ? run : withoutSurroundings(run);
    // `https:` or `https://` alone is talk about URLs, but `file:///` has no host to give.
    if (scheme && (authority !== "" || slashes.length > 2)) {
      yield origin(`${scheme}:`, slashes, authority);
    }
  }
}

function origin(scheme, slashes, authority) {
  return scheme.toLowerCase() === "file:" ? "file:///" : scheme + slashes + authority;
}

function withoutSurroundings(run) {
  let [authority] = run.split(SURROUNDINGS, 1);
  const trailing = authority.startsWith("[") ? TRAILING : `${TRAILING}]`;
  while (authority !== "" && trailing.includes(authority.at(-1))) authority = authority.slice(0, -1);
  return authority;
}
