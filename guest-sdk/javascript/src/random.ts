import host from "wasi:random/random@0.2.0";

const MAX_BYTES = 65_536;

/** Bytes from the host's cryptographically secure generator. It cannot be called at the top level. */
export function randomBytes(length: number): Uint8Array {
  if (!Number.isInteger(length) || length < 0 || length > MAX_BYTES) {
    throw new RangeError(`the length must be a whole number from 0 to ${MAX_BYTES}`);
  }
  return host.getRandomBytes(BigInt(length));
}
