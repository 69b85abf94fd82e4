// What `loglab cluster plan` says to people.

import type { Block, Row } from "../../../../report/article.ts";
import { formatBytes, formatCount } from "../../../../results/format.ts";
import { countText, plural, shareText, timeText } from "../../../../workloads/quantity-text.ts";
import { RESOURCES } from "./projection.ts";
import type { Sizing } from "./sizing.ts";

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

export function sizingBlocks(sizing: Sizing): Block[] {
  const { demand, assumptions: broker, basis } = sizing;
  const volume =
    `Projection for ${countText(demand.messagesPerDay)} messages a day, kept for ` +
    `${timeText(demand.retentionMs)}, with ${plural(demand.replicas, "replica")}`;
  const entries = Object.entries({
    disk: `${size(broker.diskBytes)} on each broker`,
    diskBandwidth: `${speed(broker.diskBytesPerSecond)} of writes`,
    network: `${speed(broker.networkBytesPerSecond)} each way`,
    memory: `${formatBytes(broker.memoryBytes)} for indexes`,
    threads: `${countText(broker.threads)}, each appending as fast as the run's one`,
    utilization: `${shareText(broker.utilization)} of each of these may be used`,
    peak: `${countText(broker.peak)} times the mean rate`,
    groups: `${countText(broker.groups)} of consumers read every message`,
  }).map(([term, text]) => ({ term, paragraphs: [text] }));
  const source = `phase ${basis.phase} of ${basis.workload}, device ${basis.device}, in ${basis.folder}`;
  return [
    { kind: "paragraph", text: volume },
    designsTable(sizing),
    { kind: "heading", text: "Assumed; change any with --set key=value" },
    { kind: "entries", style: "facts", entries },
    { kind: "paragraph", text: `Costs: ${source}` },
    { kind: "paragraph", text: sizing.note },
    { kind: "caveats", items: sizing.warnings },
  ];
}

function designsTable({ designs }: Sizing): Block {
  const row = <Value>(
    head: string,
    read: (design: Sizing["designs"][number]) => Value | null,
    format: (value: Value) => string,
  ): Row => ({
    head,
    cells: designs.map(read).map((value) => ({ text: value === null ? "no data" : format(value) })),
  });
  const group = (head: string, rows: Row[]) => ({ heading: row(head, () => "", String), rows });
  const roundedUp = (brokers: number) => countText(Math.ceil(brokers));
  const answer = [
    row("Brokers, projected", (design) => design.brokers, countText),
    row("Limited by", (design) => design.limitedBy, String),
  ];
  const groups = [
    { rows: answer },
    group("In all, rates at the peak", [
      row("disk", (design) => design.diskBytes, size),
      row("disk writes", (design) => design.diskWriteBytesPerSecond, speed),
      row("network in", (design) => design.networkInBytesPerSecond, speed),
      row("network out", (design) => design.networkOutBytesPerSecond, speed),
      row("index", (design) => design.indexBytes, size),
      row("index that must be in memory", (design) => design.indexMemoryBytes, size),
    ]),
    group(
      "Brokers needed for",
      RESOURCES.map((name) => row(name, ({ brokersFor }) => brokersFor[name], roundedUp)),
    ),
    group("One record, in the run", [
      row("key and value", ({ perRecord }) => perRecord.messageBytes, size),
      row("on disk", ({ perRecord }) => perRecord.diskBytes, size),
      row("written", ({ perRecord }) => perRecord.writtenBytes, size),
      row("index", ({ perRecord }) => perRecord.indexBytes, size),
      row("appends a second, one thread", (each) => each.perRecord.appendsPerSecond, formatCount),
    ]),
  ];
  return { kind: "table", corner: "", columns: designs.map(({ engine }) => engine), groups };
}
