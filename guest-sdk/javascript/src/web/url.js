// Bundled only with a plugin that names one of these, because of the size of the IDNA tables.

import { URL, URLSearchParams } from "whatwg-url";

Object.assign(globalThis, { URL, URLSearchParams });
