// The simulated disk under a store: how full its page cache is, and where its latest requests went.
// Time runs down the picture, so a head that streams draws a slope, and one that seeks a zigzag.

import { formatBytes } from "../../results/format.ts";
import { html } from "../writers/markup.ts";
import { fittedText } from "./cells.ts";
import { bar, type Drawing, heading, line, type Palette } from "./drawing.ts";

export interface DiskState {
  cacheBytes: number;
  cachedBytes: number;
  dirtyBytes: number;
  /** How far into the device the files have reached. */
  spanBytes: number;
  /** Oldest first. */
  requests: { kind: "read" | "write"; positionBytes: number; lengthBytes: number }[];
}

const CACHE_TOP = 19;
const PATH = { top: 56, height: 56 };
const TRACK_TOP = PATH.top + PATH.height + 2;

export function drawDisk(
  disk: DiskState,
  width: number,
  palette: Palette,
  hasHead: boolean,
): Drawing {
  const { cacheBytes, cachedBytes, dirtyBytes, spanBytes, requests } = disk;
  const { tones, ink, muted, border, color } = palette;
  const share = (bytes: number) => ({
    x: 0,
    y: CACHE_TOP,
    width: (width * bytes) / cacheBytes,
    height: 10,
  });
  const xAt = (position: number) => (width * position) / spanBytes;
  const rowHeight = PATH.height / Math.max(12, requests.length);
  const rows = requests.map(({ kind, positionBytes, lengthBytes }, place) => ({
    kind,
    from: xAt(positionBytes),
    to: xAt(positionBytes + lengthBytes),
    y: PATH.top + PATH.height - (requests.length - place - 0.5) * rowHeight,
  }));
  const head = rows.at(-1)?.to;
  const middle = { x: width / 2, y: PATH.top + PATH.height / 2, anchor: "middle" } as const;
  const markup = html`${[
    heading(
      "Page cache",
      `${formatBytes(cachedBytes)} full, ${formatBytes(dirtyBytes)} dirty`,
      9,
      width,
      palette,
    ),
    bar(share(cacheBytes), tones.free),
    bar(share(cachedBytes), tones.stored),
    bar(share(dirtyBytes), tones.unsynced),
    heading(
      hasHead ? "The head's path" : "Latest requests",
      `over ${formatBytes(spanBytes)}`,
      45,
      width,
      palette,
    ),
    line(
      rows.flatMap(({ from, to, y }) => [
        [from, y],
        [to, y],
      ]),
      border,
      0.7,
    ),
    rows.map(({ kind, from, to, y }) =>
      bar(
        { x: from, y: y - 1.2, width: Math.max(2.4, to - from), height: 2.4 },
        kind === "write" ? color : muted,
      ),
    ),
    bar({ x: 0, y: TRACK_TOP, width, height: 3 }, border),
    head === undefined
      ? fittedText("Nothing has reached the device yet", {
          ...middle,
          width,
          size: 11,
          color: muted,
        })
      : html`<path class="head" d="M${head.toFixed(1)},${TRACK_TOP + 1}l5,9h-10z" fill="${ink}"/>`,
  ]}`;
  return { width, height: TRACK_TOP + 11, markup };
}
