// Changes to the engine's globals, made on each new store.

declare const performance: { now(): number };

/**
 * The engine seeds `Math.random` before the build's snapshot, so every store would draw the same
 * numbers, and a plugin that samples would always or never fire. This seeds it from the clocks.
 */
export function seedRandom(): void {
  let state = (BigInt(Date.now()) << 24n) ^ BigInt(Math.trunc(performance.now() * 1e6));
  // SplitMix64, whose constants these are. It mixes well even from seeds that lie close together.
  Math.random = (): number => {
    state = BigInt.asUintN(64, state + 0x9e3779b97f4a7c15n);
    let bits = BigInt.asUintN(64, (state ^ (state >> 30n)) * 0xbf58476d1ce4e5b9n);
    bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
    return Number((bits ^ (bits >> 31n)) >> 11n) / 2 ** 53;
  };
}

/**
 * Nothing runs the engine's job queue once the build is done. A check behind a forgotten `await`
 * would be skipped unseen, so making a promise throws. The build compiles `async` to use this one.
 */
export function forbidPromises(): void {
  const refuse = (): never => {
    throw new Error("promises never settle in a plugin: remove `async`, `await` and `Promise`");
  };
  Promise.prototype.then = refuse;
  Object.assign(globalThis, {
    Promise: new Proxy(Promise, { construct: refuse }),
    queueMicrotask: refuse,
  });
}
