import { expect } from "vitest";
import { loadProfile } from "./load-profile.ts";
import { valuesOf } from "./profile.ts";
import { SimulatedDisk } from "./simulated-disk.ts";
import { VirtualClock } from "./virtual-clock.ts";

export const KiB = 2 ** 10;
export const MiB = 2 ** 20;
export const GiB = 2 ** 30;
export const PAGE = 4 * KiB;

/** Stands for the bytes of any read or write, since a hollow disk looks at none. */
const BYTES = new Uint8Array(0);

/** A disk whose files have sizes and no bytes, so that gigabytes cost nothing. */
function hollowDisk(sizes = {}) {
  const files = new Map(Object.entries(sizes).map(([path, size]) => [path, { size }]));
  return {
    openFileLimit: 10,
    open(path, mode) {
      if (mode === "create") files.set(path, { size: 0 });
      const file = files.get(path);
      return {
        read: (_, __, length, position) => Math.max(0, Math.min(length, file.size - position)),
        write(_, __, length, position) {
          file.size = Math.max(file.size, position + length);
          return length;
        },
        size: () => file.size,
        truncate(size) {
          file.size = size;
        },
        sync() {},
        close() {},
      };
    },
    stat: (path) => ({ kind: "file", sizeBytes: files.get(path).size }),
    list: (dir) => [...files.keys()].map((path) => path.slice(dir.length)).sort(),
    rename(from, to) {
      files.set(to, files.get(from));
      files.delete(from);
    },
    remove: (path) => void files.delete(path),
    syncDirectory() {},
  };
}

const profiles = new Map();

export function profileWith(name, values = {}) {
  if (!profiles.has(name)) profiles.set(name, loadProfile(name));
  const profile = structuredClone(profiles.get(name));
  for (const [figure, value] of Object.entries(values)) profile.figures[figure].value = value;
  return profile;
}

/** A simulated disk, with a record of its requests. `files` are the sizes of files that exist. */
export function simulate(name, { files = {}, cache = 16 * MiB, values, seed = 1, inner } = {}) {
  const profile = profileWith(name, values);
  const clock = new VirtualClock();
  const options = { profile, pageCacheBytes: cache, clock, seed };
  const disk = new SimulatedDisk(inner ?? hollowDisk(files), options);
  const requests = [];
  disk.onRequest = (request) => requests.push(request);
  return {
    disk,
    clock,
    figures: valuesOf(profile),
    requests,
    /** What some calls took, and the requests that they caused. */
    measure: (work) => {
      const [startMs, before, first] = [clock.now(), disk.counters, requests.length];
      work();
      const changes = Object.entries(disk.counters).map(([key, now]) => [key, now - before[key]]);
      const ms = clock.now() - startMs;
      return { ms, ...Object.fromEntries(changes), requests: requests.slice(first) };
    },
  };
}

export const read = (file, position, length = PAGE) => file.read(BYTES, 0, length, position);
export const write = (file, position, length = PAGE) => file.write(BYTES, 0, length, position);

export function stream(call, file, bytes, callBytes = MiB) {
  for (let position = 0; position < bytes; position += callBytes) call(file, position, callBytes);
}

/** Matches a number within a share of the expected one. `closeTo` allows half of 10^-digits. */
export const near = (expected, share) =>
  expect.closeTo(expected, -Math.log10(2 * share * expected));
