import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { vi } from "vitest";
import { INSPECTORS } from "../../../engines/inspect/inspectors.ts";
import { openEngine } from "../../../engines/open-engine.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";

/** Of those that `inspect` can look into. */
export const ENGINE_NAMES = [...INSPECTORS.keys()];

/** A terminal's escape, a bidi override, markup and a byte that is no UTF-8. */
export const AWKWARD = Buffer.concat([Buffer.from("\x1b[2J\u202e<b>&"), Buffer.from([0xff])]);

/** `events-0` has offsets 0 to 99, and `events-1` 1000 to 1099. A timestamp is ten times its offset. */
export async function openFilled(name) {
  const dir = join(scratchFolder(), "store");
  const engine = await openEngine(name, { dir });
  for (const index of [0, 1]) {
    const partition = await engine.partition("events", index, { startOffset: 1000 * index });
    for (let batch = 0; batch < 10; batch++) {
      const first = partition.endOffset;
      const record = (_, place) => ({
        timestamp: 10 * (first + place),
        key: AWKWARD,
        value: Buffer.alloc(100, "v"),
      });
      await partition.append(Array.from({ length: 10 }, record));
    }
  }
  return { dir, engine };
}

export async function closedStore(name) {
  const { dir, engine } = await openFilled(name);
  await engine.close();
  return dir;
}

export function filesIn(dir) {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).map((name) =>
    join(dir, name),
  );
  const files = paths.filter((path) => statSync(path).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(path, "latin1")]));
}

/** Changes a byte of the first record's value, and returns where. */
export function damageFirstValue(dir) {
  const files = Object.entries(filesIn(dir)).toSorted(([left], [right]) =>
    left.localeCompare(right),
  );
  const [file, text] = files.find(([, content]) => content.includes("vvvv"));
  writeFileSync(file, text.replace("vvvv", "wvvv"), "latin1");
  return { file, position: text.indexOf("vvvv") };
}

export async function capture(command, flags) {
  let text = "";
  const out = new Writable({
    write(chunk, _, done) {
      text += chunk;
      done();
    },
  });
  const log = vi.spyOn(console, "log").mockImplementation((line) => out.write(`${line}\n`));
  const code = await command({ valueBytes: "32", ...flags }, out).finally(() => log.mockRestore());
  return { code, text };
}
