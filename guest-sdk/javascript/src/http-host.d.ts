// The imports of http.wit, as componentize-qjs binds them.

declare module "wasi:http/types@0.2.0" {
  export interface Fields {
    append(name: string, value: Uint8Array): void;
  }
  export interface OutgoingRequest {
    setMethod(method: { tag: "post" }): void;
    setScheme(scheme: { tag: "other"; val: string }): void;
    setAuthority(authority: string): void;
    setPathWithQuery(path: string): void;
    body(): OutgoingBody;
  }
  export interface OutgoingBody {
    write(): { blockingWriteAndFlush(contents: Uint8Array): void };
  }
  export interface FutureIncomingResponse {
    subscribe(): { block(): void };
    /** Once it is ready, and only once. */
    get(): { val: { tag: "ok"; val: IncomingResponse } | { tag: "err"; val: { tag: string } } };
  }
  export interface IncomingResponse {
    status(): number;
    consume(): { stream(): { blockingRead(length: bigint): Uint8Array } };
  }
  const types: {
    Fields: new () => Fields;
    OutgoingRequest: new (headers: Fields) => OutgoingRequest;
    OutgoingBody: { finish(body: OutgoingBody, trailers: null): void };
  };
  export default types;
}

declare module "wasi:http/outgoing-handler@0.2.0" {
  import type { FutureIncomingResponse, OutgoingRequest } from "wasi:http/types@0.2.0";

  const handler: { handle(request: OutgoingRequest, options: null): FutureIncomingResponse };
  export default handler;
}
