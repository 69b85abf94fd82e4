import { expect, test } from "vitest";
import { Trace } from "./strace.ts";
import { WriteCounts } from "./write-counts.ts";

/** As `strace -xx` writes what is between angle brackets or quotes. */
const inHex = (line) =>
  line.replace(/(?<=<)[^>]+(?=>)|(?<=[ (=]")[^"]+(?=")/g, (text) =>
    Buffer.from(text).toString("hex").replace(/../g, "\\x$&"),
  );

function callsOf(...lines) {
  const trace = new Trace("unused", "/s");
  return lines.flatMap((line) => trace.callsIn(`7 ${inHex(line)}`));
}

const open = (flags, path = "/s/log") => `openat(AT_FDCWD</s>, "${path}", ${flags}) = 3<${path}>`;
const positions = (calls) =>
  calls.flatMap((call) => (call.kind === "write" ? [call.position] : []));

test("a write lands where its descriptor stands, through seeks and copies", () => {
  const calls = callsOf(
    open("O_RDWR"),
    'write(3</s/log>, "abc", 3) = 3',
    'pwrite64(3</s/log>, "x", 1, 90) = 1',
    "dup(3</s/log>) = 4</s/log>",
    'write(4</s/log>, "de", 2) = 2',
    "lseek(3</s/log>, 40, SEEK_SET) = 40",
    'write(4</s/log>, "f", 1) = 1',
  );
  expect(positions(calls)).toEqual([0, 90, 3, 40]);
  expect(positions(callsOf(open("O_WRONLY|O_APPEND"), 'write(3</s/log>, "a", 1) = 1'))).toEqual([
    null,
  ]);
});

test("a short write keeps only what was written, and punctuation in a path is no syntax", () => {
  const path = "/s/a, b) = 1";
  const vector = '[{iov_base="ab", iov_len=2}, {iov_base="cd", iov_len=2}]';
  expect(callsOf(open("O_WRONLY", path), `writev(3<${path}>, ${vector}, 2) = 3`)).toEqual([
    { kind: "write", path, position: 0, length: 3, bytes: Buffer.from("abc") },
  ]);
});

test.each([
  ["fdatasync", ["fdatasync(3</s/log>) = 0"], 1],
  ["O_DSYNC", [open("O_WRONLY|O_DSYNC"), 'write(3</s/log>, "a", 1) = 1'], 1],
  ["the whole file system", ["syncfs(3</s/log>) = 0"], 1],
  ["a neighbour with a longer name", ["fsync(3</store/log>) = 0"], 0],
  ["a removed file", ["fsync(3</s/log>(deleted)) = 0"], 0],
])("syncs are counted: %s", (_, lines, syncs) => {
  const counts = new WriteCounts();
  counts.add(callsOf(...lines));
  expect(counts.totals.sync_calls).toBe(syncs);
});

test("names are resolved against their directory", () => {
  expect(
    callsOf(
      'renameat(5</s/d>, "new", 5</s/d>, "all") = 0',
      'unlinkat(5</s>, "d", AT_REMOVEDIR) = 0',
    ),
  ).toEqual([
    { kind: "rename", path: "/s/d/new", to: "/s/d/all" },
    { kind: "removeDirectory", path: "/s/d" },
  ]);
});

const MAP = "mmap(NULL, 4096, PROT_READ|PROT_WRITE, MAP_SHARED, 3</s/log>, 0) = 0x1000";
const RING = "io_uring_setup(64, {}) = 9";

test.each([
  [[MAP, "msync(0x1000, 4096, MS_SYNC) = 0"], 0, /mapped files, such as log/],
  [[MAP], 0, /^$/],
  [[MAP], 1000, /mapped files/],
  [[RING], 0, /io_uring/],
  [["epoll_create1(EPOLL_CLOEXEC) = 8", RING], 0, /^$/],
  [[], 1000, /behind a relay/],
])("after %j, with a store of %d bytes, what is unseen is %s", (lines, storedBytes, reason) => {
  const counts = new WriteCounts();
  counts.add(callsOf(...lines));
  expect(
    counts
      .blindSpots(storedBytes)
      .map((spot) => spot.reason)
      .join(),
  ).toMatch(reason);
});
