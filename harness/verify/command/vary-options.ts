import type { OptionSpec, OptionValue } from "../../../engines/options.ts";
import type { Random } from "../../../workloads/random.ts";
import type { Design } from "../../trial/designs/design.ts";
import type { Options } from "./report.ts";

/** They change what is promised or where the bytes come from, so they are used only when given. */
const NEVER_VARIED = new Set(["adopt", "mmap", "verifyChecksums"]);
/** Mostly near tiny, where a short workload rolls, splits and compacts the most. */
const GROWTHS = [1, 1, 1, 2, 2, 4, 16];

export function tinyOptionsOf({ tinyOptions }: Design): Options {
  return Object.fromEntries(
    Object.entries(tinyOptions).filter(
      (entry): entry is [string, OptionValue] => entry[1] !== undefined,
    ),
  );
}

/** A value for each option, by chance. Some contradict each other, which only opening can tell. */
export function varyOptions(design: Design, random: Random): Options {
  const options = { ...tinyOptionsOf(design) };
  for (const [name, spec] of Object.entries(design.options ?? {})) {
    const isOwn = design.kind === "built-in";
    const value = NEVER_VARIED.has(name) ? undefined : vary(spec, options[name], isOwn, random);
    if (value !== undefined) options[name] = value;
  }
  return options;
}

function vary(
  spec: OptionSpec,
  tiny: OptionValue | undefined,
  isOwn: boolean,
  random: Random,
): OptionValue | undefined {
  if (spec.kind === "switch") return random.below(3) === 0 ? !spec.default : spec.default;
  if (spec.kind === "choice") return spec.choices[random.below(spec.choices.length)];
  if (typeof tiny === "number") {
    return Math.min(spec.maximum, tiny * GROWTHS[random.below(GROWTHS.length)]!);
  }
  // Another library's limit, such as the size of its map, may be too low for the workload.
  if (!isOwn || random.below(3) > 0) return undefined;
  return Math.min(
    spec.maximum,
    random.below(4) === 0 ? spec.minimum : (spec.minimum || 1) * 2 ** random.below(9),
  );
}
