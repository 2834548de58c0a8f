// The imports of wit/interceptor.wit, as componentize-qjs binds them.

declare module "hookcell:interceptor/context@0.1.0" {
  const context: {
    get(pointer: string): string | null;
    getText(pointer: string): string | null;
    children(pointer: string): string[];
    strings(pointer: string): [string, string][];
    replaceStrings(changes: [string, string][]): { path: string; value: string };
  };
  export default context;
}

declare module "hookcell:interceptor/log@0.1.0" {
  const log: { write(message: string): void };
  export default log;
}

declare module "hookcell:interceptor/state@0.1.0" {
  const state: {
    get(scope: string, key: string): string | null;
    increment(scope: string, key: string, by: bigint, ttlMs: bigint | null): bigint;
    compareAndSwap(
      scope: string,
      key: string,
      expected: string | null,
      value: string | null,
      ttlMs: bigint | null,
    ): boolean;
  };
  export default state;
}

declare module "hookcell:interceptor/files@0.1.0" {
  const files: { read(path: string): Uint8Array };
  export default files;
}

declare module "wasi:random/random@0.2.0" {
  const random: { getRandomBytes(length: bigint): Uint8Array };
  export default random;
}
