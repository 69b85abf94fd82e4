// An engine and a server in memory whose answers take time, on a clock that only their delays move.

import { LONGEST_POLL_MS } from "../../engines/adapters/servers/server-engine.ts";

/** Jumps to the next timer whenever the event loop has gone round a few times with nothing to do. */
export class EventClock {
  timeMs = 1000;
  spunMs = 0;
  #timers = [];
  #alarm = null;
  #isRunning = false;
  #quietRounds = 0;

  now() {
    this.#quietRounds = 0;
    return this.timeMs;
  }

  waitUntil(timeMs) {
    this.timeMs = Math.max(this.timeMs, timeMs);
  }

  async alarm() {
    return {
      set: (timeMs, ring) => {
        this.#timers = this.#timers.filter((timer) => timer !== this.#alarm);
        if (timeMs < Infinity) this.#alarm = this.#add(timeMs, ring);
      },
    };
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.#add(this.timeMs + delayMs, resolve));
  }

  #add(timeMs, ring) {
    const timer = { timeMs, ring };
    this.#timers.splice(this.#timers.findLastIndex((each) => each.timeMs <= timeMs) + 1, 0, timer);
    if (!this.#isRunning) void this.#run();
    return timer;
  }

  async #run() {
    this.#isRunning = true;
    while (this.#timers.length > 0) {
      for (this.#quietRounds = 0; this.#quietRounds < 3; this.#quietRounds++) {
        await new Promise(setImmediate);
      }
      this.waitUntil(this.#timers[0]?.timeMs ?? 0);
      while (this.#timers[0]?.timeMs <= this.timeMs) this.#timers.shift().ring();
    }
    this.#isRunning = false;
  }
}

/**
 * Each call takes effect halfway through `delayMs`, which may be a function of the call's name. `seen`
 * tells the most calls that the trial's own store had in flight, and how often it was synced.
 */
export function slowEngine(clock, { delayMs = 2, maxInFlight = 64, extend = () => ({}) } = {}) {
  const stores = new Map();
  const seen = { mostInFlight: 0, syncs: 0 };
  const open = ({ dir, isRehearsal }) => {
    // A rehearsal's stores have one name, and are never opened again.
    if (isRehearsal || !stores.has(dir)) stores.set(dir, { logs: new Map(), isRehearsal });
    const store = stores.get(dir);
    let inFlight = 0;
    const slow =
      (name, work) =>
      async (...given) => {
        inFlight++;
        if (!isRehearsal) seen.mostInFlight = Math.max(seen.mostInFlight, inFlight);
        const totalMs = typeof delayMs === "function" ? delayMs(name) : delayMs;
        const thereMs = name === "append" ? Math.min(1, totalMs) : totalMs / 2;
        try {
          await clock.sleep(thereMs);
          const answer = work(...given);
          await clock.sleep(totalMs - thereMs);
          return answer;
        } finally {
          inFlight--;
        }
      };
    return {
      ...(maxInFlight > 1 && { maxInFlight }),
      partition(topic, index) {
        const name = `${topic}/${index}`;
        if (!store.logs.has(name)) store.logs.set(name, new MemoryLog());
        const log = store.logs.get(name);
        const methods = ["append", "read", "offsetForTime", "deleteBefore"];
        return {
          get startOffset() {
            return log.startOffset;
          },
          get endOffset() {
            return log.records.length;
          },
          ...Object.fromEntries(methods.map((each) => [each, slow(each, log[each].bind(log))])),
        };
      },
      sync: slow("sync", () => {
        if (!isRehearsal) seen.syncs++;
      }),
      close() {},
      ...extend(store),
    };
  };
  return { isBaseline: false, open, seen };
}

class MemoryLog {
  startOffset = 0;
  records = [];
  onAppend = new Set();

  append(records) {
    const first = this.records.length;
    for (const { timestamp, key = null, value, headers = [] } of records) {
      this.records.push({ offset: this.records.length, timestamp, key, value, headers });
    }
    for (const wake of this.onAppend) wake();
    return first;
  }

  read(offset, { maxRecords, maxBytes }) {
    if (offset < this.startOffset) throw new Error("out of range");
    const run = [];
    for (let bytes = 0, record; run.length < maxRecords && (record = this.records[offset++]); ) {
      bytes += record.value.length + (record.key?.length ?? 0);
      if (bytes > maxBytes && run.length > 0) break;
      run.push(record);
    }
    return run;
  }

  offsetForTime(target) {
    const isAfter = ({ offset, timestamp }) => offset >= this.startOffset && timestamp >= target;
    return this.records.find(isAfter)?.offset ?? null;
  }

  deleteBefore(offset) {
    this.startOffset = offset;
  }
}

/**
 * The same, with consumers. `distort` changes what a poll of the trial's own store gives. As a queue it
 * has one position for all groups, as if they took from one queue.
 */
export function slowServer(
  clock,
  { isQueue = false, distort = (records) => records, ...rest } = {},
) {
  const requests = [];
  const extend = (store) => ({
    isQueue,
    async subscribe(request) {
      if (!store.isRehearsal) requests.push(request);
      const places = request.partitions.map(({ topic, index, offset }) => {
        const log = store.logs.get(`${topic}/${index}`);
        return { topic, index, log, cursor: isQueue ? (log.cursor ??= { offset: 0 }) : { offset } };
      });
      const unread = () => places.filter(({ log, cursor }) => cursor.offset < log.records.length);
      let isClosed = false;
      let wake = () => {};
      const onAppend = () => wake();
      for (const { log } of places) log.onAppend.add(onAppend);
      const take = ({ topic, index, log, cursor }) => {
        cursor.offset = Math.max(cursor.offset, log.startOffset);
        const records = log.read(cursor.offset, { maxRecords: 70, maxBytes: request.fetchBytes });
        cursor.offset += records.length;
        return { topic, index, records: store.isRehearsal ? records : distort(records) };
      };
      return {
        async poll() {
          if (unread().length === 0) {
            const woken = new Promise((resolve) => (wake = resolve));
            await Promise.race([woken, clock.sleep(LONGEST_POLL_MS)]);
          }
          await clock.sleep(0.25);
          return isClosed ? [] : unread().map(take);
        },
        ...(isQueue && { isDrained: async () => unread().length === 0 }),
        async close() {
          isClosed = true;
          wake();
        },
      };
    },
  });
  return { ...slowEngine(clock, { ...rest, extend }), isServer: true, requests };
}
