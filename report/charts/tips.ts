// What a page says of the value under the pointer. A row of a chart holds it in `tip`, a line each:
// whose value it is, the value with what it is, and how sure that is.

import { formatInterval, type Plotted } from "../measure.ts";
import { counted } from "../prose.ts";
import type { ValueAxis } from "./scales.ts";

/** The `tooltip` channel of a mark that can be pointed at. A line needs none. */
export const TIP = { field: "tip" };

/** The axis's title says what the value is, unless that title is only its unit. */
export function amountTip({ title, formatWithUnit }: ValueAxis, value: number): string {
  const amount = formatWithUnit(value);
  return amount.endsWith(title) ? amount : `${amount} (${title})`;
}

export function intervalTip(reading: Plotted, format: (value: number) => string): string {
  const { source, trials, interval } = reading;
  const origin = `${source}, ${counted(trials, "trial")}`;
  const range = formatInterval(reading, format);
  if (range !== null) return `95% interval: ${range} (${origin})`;
  return `${interval === null ? "No interval" : "The trials agree"} (${origin})`;
}
