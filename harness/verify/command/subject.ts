import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "../../../engines/contract.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { Random } from "../../../workloads/random.ts";
import type { Design } from "../../trial/designs/design.ts";
import { usesDisk } from "../../trial/designs/uses-disk.ts";
import { tolerate } from "../failures.ts";
import { type MemorySite, memorySite, type OpenEngine, Site, STREAM } from "../site.ts";
import type { Options } from "./report.ts";
import { tinyOptionsOf, varyOptions } from "./vary-options.ts";

const OPTION_DRAWS = 10;

/** The engine under test, and the sites that checks run it on. */
export class Subject {
  readonly design: Design;
  readonly given: Options;
  readonly isPlugIn: boolean;
  /** The given options, over as many of the tiny ones as go with them. */
  tinyOptions: Options = {};
  usesDisk = false;
  readonly #scratchDir: string;

  private constructor(design: Design, given: Options, scratchDir: string) {
    this.design = design;
    this.given = given;
    this.isPlugIn = design.kind === "module" || design.kind === "exec";
    this.#scratchDir = scratchDir;
  }

  /** Throws `InputError` if the engine refuses the given options. */
  static async prepare(design: Design, given: Options, scratchDir: string): Promise<Subject> {
    const subject = new Subject(design, given, scratchDir);
    subject.usesDisk = await usesDisk(design, given);
    const tiny = tinyOptionsOf(design);
    // A page or memtable that was given may not fit into the tiny cache.
    const { cacheBytes: _, ...withOwnCache } = tiny;
    let refusal: Error | null = null;
    for (const base of [tiny, withOwnCache, {}]) {
      subject.tinyOptions = { ...base, ...given };
      refusal = await subject.#refusalOf(subject.tinyOptions);
      if (refusal === null) return subject;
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

  inMemory(options: Options, seed: number, isStrict = !this.isPlugIn): MemorySite {
    return memorySite(
      (dir, disk) => this.design.open({ ...options, dir, disk }),
      seed,
      {},
      isStrict,
    );
  }

  /** In memory if that hides nothing, since it is quicker. Only real files can be mapped. */
  onAnyDisk(options: Options, use: (site: Site) => Promise<unknown>): Promise<unknown> {
    const isInMemory = this.usesDisk && options.mmap !== true;
    return isInMemory ? use(this.inMemory(options, 1)) : this.onRealDisk(options, use);
  }

  /** Closes whatever a failed check leaves open, which may be a whole program. */
  async onRealDisk(options: Options, use: (site: Site) => Promise<unknown>): Promise<void> {
    const folder = mkdtempSync(join(this.#scratchDir, "site-"));
    const engines: Engine[] = [];
    const open: OpenEngine = async (dir, disk) => {
      engines.push(await this.design.open({ ...options, dir, disk }));
      return engines.at(-1)!;
    };
    try {
      await use(new Site(open, new RealDisk(), join(folder, "store"), !this.isPlugIn));
    } catch (error) {
      for (const engine of engines) await Promise.allSettled([(async () => engine.close())()]);
      throw error;
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** Any other failure to open is for a check to find and report. */
  async #refusalOf(options: Options): Promise<Error | null> {
    const open = () => this.onAnyDisk(options, (site) => site.session(async () => {}));
    try {
      return await tolerate(["INVALID"], open);
    } catch (error) {
      if (error instanceof InputError) throw error;
      return null;
    }
  }
}
