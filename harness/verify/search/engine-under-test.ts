// The engine under test: the options that each round gives it, and the stores that checks run it on.

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "../../../engines/contract.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import type { OptionSpec, OptionValue } from "../../../engines/options.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { Random } from "../../../workloads/random.ts";
import type { Design } from "../../trial/designs.ts";
import { usesDisk } from "../../trial/probe.ts";
import { tolerate } from "../failures.ts";
import type { Options } from "../findings.ts";
import {
  type MemoryStore,
  memoryStore,
  type OpenEngine,
  STREAM,
  TestStore,
  withPartition,
} from "../test-store.ts";

const OPTION_DRAWS = 10;
/** They change what is promised or where the bytes come from, so they are used only when given. */
const NEVER_VARIED = new Set(["adopt", "mmap", "verifyChecksums"]);
/** Mostly near tiny, where a short workload rolls, splits and compacts the most. */
const GROWTHS = [1, 1, 1, 2, 2, 4, 16];

export class EngineUnderTest {
  readonly design: Design;
  readonly given: Options;
  readonly isPlugIn: boolean;
  /** The given options, over as many of the tiny ones as go with them. */
  tinyOptions: Options = {};
  usesDisk = false;
  /** The tiny options with which it has `appendEncoded` and `fetch`. Null if it has them with none. */
  encodedOptions: Options | null = null;
  readonly #scratchDir: string;

  private constructor(design: Design, given: Options, scratchDir: string) {
    this.design = design;
    this.given = given;
    this.isPlugIn = design.kind === "module" || design.kind === "exec";
    this.#scratchDir = scratchDir;
  }

  /** Throws `InputError` if the engine refuses the given options. */
  static async prepare(
    design: Design,
    given: Options,
    scratchDir: string,
  ): Promise<EngineUnderTest> {
    const engine = new EngineUnderTest(design, given, scratchDir);
    engine.usesDisk = await usesDisk(design, given);
    const tiny = tinyOptionsOf(design);
    // A page or memtable that was given may not fit into the tiny cache.
    const { cacheBytes: _, ...withOwnCache } = tiny;
    let refusal: Error | null = null;
    for (const base of [tiny, withOwnCache, {}]) {
      engine.tinyOptions = { ...base, ...given };
      refusal = await engine.#refusalOf(engine.tinyOptions);
      if (refusal !== null) continue;
      engine.encodedOptions = await engine.#findEncodedOptions();
      return engine;
    }
    throw new InputError(refusal!.message.replace(/\.?$/, "."));
  }

  async optionsFor(seed: number): Promise<Options> {
    const random = new Random(seed, STREAM.options);
    for (let draw = 0; this.design.options !== null && draw < OPTION_DRAWS; draw++) {
      const options = { ...varyOptions(this.design, random), ...this.given };
      if ((await this.#refusalOf(options)) === null) return options;
    }
    return this.tinyOptions;
  }

  inMemory(options: Options, seed: number, isStrict = !this.isPlugIn): MemoryStore {
    return memoryStore(
      (dir, disk) => this.design.open({ ...options, dir, disk }),
      seed,
      {},
      isStrict,
    );
  }

  /** In memory if that hides nothing, since it is quicker. Only real files can be mapped. */
  onAnyDisk(options: Options, use: (store: TestStore) => Promise<unknown>): Promise<unknown> {
    const isInMemory = this.usesDisk && options.mmap !== true;
    return isInMemory ? use(this.inMemory(options, 1)) : this.onRealDisk(options, use);
  }

  /** Closes whatever a failed check leaves open, which may be a whole program. */
  async onRealDisk(options: Options, use: (store: TestStore) => Promise<unknown>): Promise<void> {
    const folder = mkdtempSync(join(this.#scratchDir, "store-"));
    const engines: Engine[] = [];
    const open: OpenEngine = async (dir, disk) => {
      engines.push(await this.design.open({ ...options, dir, disk }));
      return engines.at(-1)!;
    };
    try {
      await use(new TestStore(open, new RealDisk(), join(folder, "store"), !this.isPlugIn));
    } catch (error) {
      for (const engine of engines) await Promise.allSettled([(async () => engine.close())()]);
      throw error;
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  async #findEncodedOptions(): Promise<Options | null> {
    const byBatch = this.design.options?.granularity && { granularity: "batch" };
    const options = { ...this.tinyOptions, ...byBatch, ...this.given };
    let hasCall = false;
    const look = (store: TestStore) =>
      withPartition(store, async (partition) => {
        hasCall = (partition.appendEncoded ?? partition.fetch) !== undefined;
      });
    // A failure is for a check to find and report.
    await Promise.allSettled([this.onAnyDisk(options, look)]);
    return hasCall ? options : null;
  }

  /** Any other failure to open is for a check to find and report. */
  async #refusalOf(options: Options): Promise<Error | null> {
    const open = () => this.onAnyDisk(options, (store) => store.session(async () => {}));
    try {
      return await tolerate(["INVALID"], open);
    } catch (error) {
      if (error instanceof InputError) throw error;
      return null;
    }
  }
}

function tinyOptionsOf({ tinyOptions }: Design): Options {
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
