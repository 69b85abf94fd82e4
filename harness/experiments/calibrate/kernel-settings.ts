import { readFileSync, statSync } from "node:fs";
import { clampFigure } from "../../devices/figure-text.ts";
import type { FigureName, SomeFigures } from "../../devices/profile.ts";

/** The figures that Linux states for the disk under `dir`. Elsewhere there are none. */
export function kernelSettings(dir: string): SomeFigures {
  const { dev } = statSync(dir, { bigint: true });
  const device = `${(dev >> 8n) & 0xfffn}:${(dev & 0xffn) | ((dev >> 12n) & 0xfff00n)}`;
  // A partition has no queue of its own, and uses its parent's.
  const queues = [`/sys/dev/block/${device}/queue`, `/sys/dev/block/${device}/../queue`];
  const figures: SomeFigures = {};
  const take = (name: FigureName, folders: string[], setting: string, factor: number): void => {
    const [value] = folders.flatMap((folder) => numberIn(`${folder}/${setting}`) ?? []);
    if (value === undefined) return;
    const note = `The kernel's ${setting}`;
    figures[name] = { value: clampFigure(name, value * factor), basis: "source", note };
  };
  take("largestRequestBytes", queues, "max_sectors_kb", 1024);
  take("readAheadBytes", [...queues, `/sys/class/bdi/${device}`], "read_ahead_kb", 1024);
  take("dirtyExpiryMs", ["/proc/sys/vm"], "dirty_expire_centisecs", 10);
  const [background, limit] = ["dirty_background_ratio", "dirty_ratio"];
  // A ratio reads 0 where a number of bytes is set in its place.
  const [low, high] = [background, limit].map((setting) => numberIn(`/proc/sys/vm/${setting}`));
  if (low && high && low <= high) {
    take("backgroundDirtyShare", ["/proc/sys/vm"], background, 0.01);
    take("dirtyLimitShare", ["/proc/sys/vm"], limit, 0.01);
  }
  return figures;
}

function numberIn(path: string): number | null {
  try {
    const value = Number.parseInt(readFileSync(path, "utf8"), 10);
    return Number.isNaN(value) ? null : value;
  } catch {
    return null;
  }
}
