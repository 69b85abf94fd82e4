const ARRIVED = 0;
const ROUND = 1;
/** A sleeper wakes late, and would start its phase behind the others, so it first looks this often. */
const SPINS = 200_000;

export function barrierMemory(): SharedArrayBuffer {
  return new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT);
}

/** Returns once all `parties` have called it on the same memory. It can be used again at once. */
export function meetAt(memory: SharedArrayBuffer, parties: number): void {
  const state = new Int32Array(memory);
  const round = Atomics.load(state, ROUND);
  if (Atomics.add(state, ARRIVED, 1) === parties - 1) {
    Atomics.store(state, ARRIVED, 0);
    Atomics.add(state, ROUND, 1);
    Atomics.notify(state, ROUND);
    return;
  }
  for (let looks = 0; Atomics.load(state, ROUND) === round; looks++) {
    if (looks >= SPINS) Atomics.wait(state, ROUND, round);
  }
}
