// What `loglab cluster plan` prints.

import { formatBytes, formatCount } from "../../../../results/format.ts";
import { countText, plural, shareText, timeText } from "../../../../workloads/quantity-text.ts";
import { printable, table } from "../../../../report/writers/terminal.ts";
import type { RecordCosts } from "./costs.ts";
import { type Assumptions, type Demand, type Projection, RESOURCES } from "./projection.ts";

type Design = Projection & { perRecord: RecordCosts };

/** `--json` prints this as it is. */
export interface Sizing {
  kind: "projection";
  note: string;
  demand: Demand;
  assumptions: Assumptions;
  /** Where the costs come from. */
  basis: { folder: string; workload: string; phase: string; device: string };
  designs: Design[];
  warnings: string[];
}

const DECIMAL_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** In powers of 1000, as disks and networks are sold. */
function size(bytes: number): string {
  const rounded = Number(bytes.toPrecision(3));
  const power = DECIMAL_UNITS.findLastIndex((_, at) => at === 0 || rounded >= 1000 ** at);
  return `${threeDigits.format(bytes / 1000 ** power)} ${DECIMAL_UNITS[power]}`;
}

function speed(bytesPerSecond: number): string {
  return `${size(bytesPerSecond)}/s`;
}

export function describeSizing(sizing: Sizing): string {
  const { demand, assumptions: broker, basis, designs, warnings } = sizing;
  const row = <Value>(
    head: string,
    read: (design: Design) => Value | null,
    format: (value: Value) => string,
  ) => [head, ...designs.map(read).map((value) => (value === null ? "no data" : format(value)))];
  const heading = (text: string) => [text, ...designs.map(() => "")];
  const rows = [
    ["", ...designs.map(({ engine }) => engine)],
    row("Brokers, projected", ({ brokers }) => brokers, countText),
    row("Limited by", ({ limitedBy }) => limitedBy, String),
    heading("In all, rates at the peak"),
    row("  disk", (design) => design.diskBytes, size),
    row("  disk writes", (design) => design.diskWriteBytesPerSecond, speed),
    row("  network in", (design) => design.networkInBytesPerSecond, speed),
    row("  network out", (design) => design.networkOutBytesPerSecond, speed),
    row("  index", (design) => design.indexBytes, size),
    row("  index that must be in memory", (design) => design.indexMemoryBytes, size),
    heading("Brokers needed for"),
    ...RESOURCES.map((resource) =>
      row(
        `  ${resource}`,
        ({ brokersFor }) => brokersFor[resource],
        (brokers) => countText(Math.ceil(brokers)),
      ),
    ),
    heading("One record, in the run"),
    row("  key and value", ({ perRecord }) => perRecord.messageBytes, size),
    row("  on disk", ({ perRecord }) => perRecord.diskBytes, size),
    row("  written", ({ perRecord }) => perRecord.writtenBytes, size),
    row("  index", ({ perRecord }) => perRecord.indexBytes, size),
    row(
      "  appends a second, one thread",
      ({ perRecord }) => perRecord.appendsPerSecond,
      formatCount,
    ),
  ];
  const assumed = [
    ["disk", size(broker.diskBytes), "on each broker"],
    ["diskBandwidth", speed(broker.diskBytesPerSecond), "of writes"],
    ["network", speed(broker.networkBytesPerSecond), "each way"],
    ["memory", formatBytes(broker.memoryBytes), "for indexes"],
    ["threads", countText(broker.threads), "each appending as fast as the run's one"],
    ["utilization", shareText(broker.utilization), "of each of these may be used"],
    ["peak", countText(broker.peak), "times the mean rate"],
    ["groups", countText(broker.groups), "of consumers read every message"],
  ];
  return [
    `Projection for ${countText(demand.messagesPerDay)} messages a day, kept for ` +
      `${timeText(demand.retentionMs)}, with ${plural(demand.replicas, "replica")}`,
    table(rows, { numbersFrom: 1 }),
    `Assumed; change any with --set key=value\n${table(assumed, {})}`,
    printable(
      `Costs: phase ${basis.phase} of ${basis.workload}, device ${basis.device}, in ${basis.folder}`,
    ),
    [sizing.note, ...warnings.map((warning) => `  - ${printable(warning)}`)].join("\n"),
  ].join("\n\n");
}
