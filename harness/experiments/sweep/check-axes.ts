// A point must be what its label says. A value that something else overrides, or that changes
// nothing, would be drawn as a flat line and read as a finding.

import type { RunWorkload } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import type { Cell, PlanRequest } from "../plan.ts";
import type { Axis } from "./axes.ts";

export function checkFlagsAgree(
  axes: readonly Axis[],
  request: PlanRequest & { hasDeviceFlag: boolean },
): void {
  const fixed = new Map(
    request.set.map((text) => [text.split("=")[0]!.trim().toLowerCase(), "--set"]),
  );
  if (request.hasDeviceFlag) fixed.set("device", "--device");
  if (request.durationMs !== null) fixed.set("duration", "--duration");
  for (const axis of axes) {
    const { name } = axis;
    const isPageCache = sizesPageCache(axis);
    const other =
      isPageCache && request.pageCacheBytes !== null ? "--cache" : fixed.get(name.toLowerCase());
    // `--set cache=cold` is the workload's key, and no size.
    if (other !== undefined && !(isPageCache && other === "--set")) {
      throw new InputError(`--vary ${name}: ${other} gives ${name} too. Drop one of the two.`);
    }
    fixed.set(name.toLowerCase(), "another --vary");
  }
}

export function checkOptionsAgree(axes: readonly Axis[]): void {
  const setters = new Map<string, string>();
  for (const { name, settings } of axes) {
    for (const [engine, [option]] of settings[0]!.options ?? []) {
      const target = `${option} of ${engine}`;
      const other = setters.get(target);
      if (other !== undefined) {
        throw new InputError(`--vary ${other} and --vary ${name} both set ${target}. Drop one.`);
      }
      setters.set(target, name);
    }
  }
}

export function checkValuesDiffer(axes: readonly Axis[], points: readonly RunWorkload[]): void {
  for (const { name, values, settings } of axes) {
    if (settings[0]!.set === undefined) continue;
    const labelOfWork = new Map<string, string>();
    for (const { label, value } of values) {
      const work = points
        .filter(({ parameters }) => parameters[name] === value)
        .map(({ fingerprint }) => fingerprint)
        .join();
      const twin = labelOfWork.get(work);
      if (twin !== undefined) {
        throw new InputError(
          `--vary ${name}: ${twin} and ${label} give the same workload. Drop one, or vary something that this workload uses.`,
        );
      }
      labelOfWork.set(work, label);
    }
  }
}

/** Not refused, since the real disk is a useful row to have beside simulated ones. */
export function cacheNotices(axes: readonly Axis[], cells: readonly Cell[]): string[] {
  if (!axes.some(sizesPageCache) || cells.every(({ device }) => device.profile !== null)) return [];
  return [
    "On the real disk the page cache is the kernel's, so its points are alike at every cache.",
  ];
}

function sizesPageCache({ settings }: Axis): boolean {
  return settings[0]!.pageCacheBytes !== undefined;
}
