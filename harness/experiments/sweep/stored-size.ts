// How large a sweep's `run.json` will grow. It is written as one string, and Node's longest is 512 MiB.

import { InputError } from "../../../workloads/input-error.ts";
import { countText } from "../../../workloads/quantity-text.ts";
import type { Phase } from "../../../workloads/workload.ts";
import type { PlannedWorkload } from "../plan.ts";

const MEGABYTE = 1e6;
const MOST_BYTES = 400 * MEGABYTE;

// Near the largest that the reference runs hold: a phase's totals, an operation's histogram and
// timeline, and a simulated device's sample of requests.
const PHASE_BYTES = 3000;
const OPERATION_BYTES = 4000;
const REQUEST_SAMPLE_BYTES = 14_000;

/** Otherwise a sweep would learn only after hours that it cannot be saved. */
export function checkStoredSize(workloads: readonly PlannedWorkload[]): void {
  const bytes = workloads.reduce((total, workload) => total + storedBytes(workload), 0);
  if (bytes <= MOST_BYTES) return;
  const megabytes = (amount: number) => `${countText(Math.ceil(amount / MEGABYTE))} MB`;
  throw new InputError(
    `This sweep's results would take about ${megabytes(bytes)}, and the limit is ${megabytes(MOST_BYTES)}. ` +
      "Vary fewer values, lower --repeat, measure fewer phases, or make several sweeps.",
  );
}

function storedBytes({ resolved, device, repeat, engineOptions }: PlannedWorkload): number {
  const sampleBytes = device.simulation === null ? 0 : REQUEST_SAMPLE_BYTES;
  // The first term is the reopening that ends every trial.
  const trialBytes = resolved.phases
    .filter(({ measured }) => measured)
    .map((phase) => PHASE_BYTES + sampleBytes + OPERATION_BYTES * operationsIn(phase))
    .reduce((total, bytes) => total + bytes, PHASE_BYTES);
  return trialBytes * repeat * Object.keys(engineOptions).length;
}

function operationsIn({ produce, sync, consume, lookups, retention }: Phase): number {
  const appends = produce !== null;
  const scans = consume.length > 0;
  const hasEndToEnd = appends && scans;
  const others = [appends, scans, hasEndToEnd, sync.kind !== "never", retention !== null];
  return lookups.length + others.filter(Boolean).length;
}
