/** Origins, written as `[scheme://][*.]host[:port]`. The scheme is https unless it is given. */
export class AllowList {
  #entries;

  constructor(entries) {
    this.#entries = entries.map(parseEntry);
  }

  has(url) {
    const host = hostOf(url);
    return this.#entries.some(
      (entry) =>
        entry.protocol === url.protocol &&
        entry.port === url.port &&
        (entry.subdomains ? host.endsWith(`.${entry.host}`) : host === entry.host),
    );
  }
}

function parseEntry(entry) {
  const [, scheme = "https://", star, authority] =
    /^([a-z][a-z\d+.-]*:\/\/)?(\*\.)?([^\s/\\?#@*]+)\/?$/i.exec(entry) ?? [];
  const url = authority && URL.parse(scheme + authority);
  if (!url) {
    throw new Error(`\`allow\`: write "${entry}" as [scheme://][*.]host[:port], with no path`);
  }
  return { protocol: url.protocol, port: url.port, host: hostOf(url), subdomains: Boolean(star) };
}

/** `URL` has already dealt with IDN, escapes and IP notations, and with case in web schemes. */
function hostOf(url) {
  return url.hostname.toLowerCase().replace(/\.$/, "");
}
