import { describe, expect, test } from "vitest";
import { FaultyDisk } from "./faulty-disk.ts";
import { codeOf, readText, seededDisk, writeText } from "./memory-disk.fixture.ts";

/** A disk on which the file /f is durable. */
function diskWith(text, seed = 1) {
  const disk = seededDisk({}, seed);
  writeText(disk, "/f", text, { sync: true });
  disk.syncDirectory("/");
  return disk;
}

/** All that `look` sees over many power cuts. */
function outcomes(disk, look) {
  return new Set(Array.from({ length: 600 }, () => look(disk.afterPowerCut("mixture"))));
}

const content = (disk) => readText(disk, "/f");

describe("a kill", () => {
  test("frees handles and locks, and keeps writes that a power cut can still take", () => {
    const disk = diskWith("old");
    disk.lock("/");
    disk.open("/f", "read");
    writeText(disk, "/f", "new");
    writeText(disk, "/g", "synced", { sync: true });
    const killed = disk.afterKill();
    expect([disk.openHandles, killed.openHandles]).toEqual([2, 0]);
    expect([content(killed), killed.list("/")]).toEqual(["new", ["f", "g"]]);
    const cut = killed.afterPowerCut("lose-all");
    expect([content(cut), cut.list("/")]).toEqual(["old", ["f"]]);
  });

  test("gives a disk that shares no later change with the first", () => {
    const disk = diskWith("abcdef");
    const copy = disk.afterKill();
    writeText(disk, "/f", "1", { sync: true });
    writeText(copy, "/f", "2", { position: 5, sync: true });
    expect([disk, copy].map(content)).toEqual(["1bcdef", "abcde2"]);
    expect([disk, copy].map((own) => content(own.afterPowerCut("lose-all")))).toEqual([
      "1bcdef",
      "abcde2",
    ]);
  });

  test("keeps a renamed file one file under its old and new names", () => {
    const disk = diskWith("old");
    disk.rename("/f", "/g");
    const killed = disk.afterKill();
    writeText(killed, "/g", "new", { sync: true });
    expect(content(killed.afterPowerCut("lose-all"))).toBe("new");
  });
});

describe("a power cut", () => {
  test("loses all or keeps all that is unsynced, and closing syncs nothing", () => {
    const disk = diskWith("old");
    writeText(disk, "/f", "newer");
    expect(content(disk.afterPowerCut("lose-all"))).toBe("old");
    expect(content(disk.afterPowerCut("keep-all").afterPowerCut("lose-all"))).toBe("newer");
  });

  test("keeps, loses, cuts or garbles each sector on its own", () => {
    const disk = diskWith("o".repeat(1024));
    writeText(disk, "/f", "n".repeat(1024));
    const fateOf = (sector) =>
      ({ n: "kept", o: "lost", no: "cut" })[sector.replace(/([no])\1+/g, "$1")] ?? "garbled";
    const pairs = outcomes(disk, (left) => {
      const text = content(left);
      return `${fateOf(text.slice(0, 512))} ${fateOf(text.slice(512))}`;
    });
    expect(pairs.size).toBe(16);
  });

  test("spares the bytes outside a write, even in its sector", () => {
    const disk = diskWith("abcdefgh");
    writeText(disk, "/f", "1234", { position: 2 });
    const rest = outcomes(disk, (left) => content(left).slice(0, 2) + content(left).slice(6));
    expect([...rest]).toEqual(["abgh"]);
  });

  test("picks a grown file's length apart from its data", () => {
    const disk = diskWith("ab");
    writeText(disk, "/f", "cdef", { position: 2 });
    const texts = [...outcomes(disk, content)];
    expect(texts).toEqual(expect.arrayContaining(["ab", "abcd", "abcdef", "ab\0\0\0\0"]));
    expect(texts.length, "endings in garbage").toBeGreaterThan(50);
    expect(texts.filter((text) => !text.startsWith("ab") || text.length > 6)).toEqual([]);
  });

  test("may undo a truncation, and the emptying by create", () => {
    const [truncated, emptied] = [diskWith("abcdef"), diskWith("abcdef")];
    truncated.open("/f", "write").truncate(2);
    emptied.open("/f", "create");
    expect([...outcomes(truncated, content)]).toEqual(expect.arrayContaining(["ab", "abcdef"]));
    expect([...outcomes(emptied, content)]).toEqual(expect.arrayContaining(["", "abcdef"]));
  });

  test("keeps or undoes each name on its own, until the directory is synced", () => {
    const disk = diskWith("1");
    writeText(disk, "/g", "2", { sync: true });
    disk.remove("/f");
    const names = (left) => left.list("/").join();
    expect(outcomes(disk, names)).toEqual(new Set(["", "f", "g", "f,g"]));
    disk.syncDirectory("/");
    expect([...outcomes(disk, names)]).toEqual(["g"]);
  });

  test("takes a directory whose own name is unsynced, with all in it", () => {
    const disk = seededDisk();
    disk.makeDirectory("/d");
    writeText(disk, "/d/f", "1", { sync: true });
    disk.syncDirectory("/d");
    expect(outcomes(disk, (left) => readText(left, "/d/f"))).toEqual(new Set([null, "1"]));
  });

  test("keeps a rename atomic, but may land it before the data", () => {
    for (const sync of [true, false]) {
      const disk = diskWith("old");
      writeText(disk, "/f.tmp", "new", { sync });
      disk.rename("/f.tmp", "/f");
      const texts = outcomes(disk, content);
      expect([null, "old", "new", ""].map((text) => texts.has(text))).toEqual([
        false,
        true,
        true,
        !sync,
      ]);
    }
  });

  test("follows from the seed", () => {
    const cuts = (seed) => {
      const disk = diskWith("old", seed);
      writeText(disk, "/f", "new".repeat(9));
      return [...outcomes(disk, content)];
    };
    expect(cuts(1)).toEqual(cuts(1));
    expect(cuts(1)).not.toEqual(cuts(2));
  });
});

test("a failed sync marks all clean, so only a rewrite saves the bytes", () => {
  const text = "n".repeat(100 * 512);
  const disk = diskWith("");
  writeText(disk, "/f", text);
  const failing = new FaultyDisk(disk, ({ kind }) =>
    kind === "sync" ? { code: "EIO" } : undefined,
  );
  expect(codeOf(() => failing.open("/f", "write").sync())).toBe("EIO");
  disk.open("/f", "write").sync();
  expect(content(disk.afterKill()) === text).toBe(true);
  const left = content(disk.afterPowerCut("keep-all"));
  expect([left.length, left === text, left.includes("n".repeat(512))]).toEqual([
    text.length,
    false,
    true,
  ]);
  writeText(disk, "/f", text, { sync: true });
  expect(content(disk.afterPowerCut("lose-all")) === text).toBe(true);
});

test("a flipped bit is seen at once and after a power cut", () => {
  const disk = diskWith("abc");
  disk.flipBit("/f", 1, 5);
  expect([disk, disk.afterPowerCut("lose-all")].map(content)).toEqual(["aBc", "aBc"]);
  expect(codeOf(() => disk.flipBit("/f", 3, 0))).toBe("EINVAL");
});

test("files and locks count towards the handle limit", () => {
  const disk = seededDisk({ handleLimit: 2 });
  disk.lock("/");
  const file = disk.open("/f", "create");
  const calls = [
    () => disk.open("/f", "read"),
    () => disk.list("/"),
    () => disk.syncDirectory("/"),
  ];
  expect(calls.map(codeOf)).toEqual(["EMFILE", "EMFILE", "EMFILE"]);
  file.close();
  expect([disk.openHandles, disk.list("/")]).toEqual([1, ["f"]]);
});

test("can ignore case, and still lists a name as it was made", () => {
  const disk = seededDisk({ ignoresCase: true });
  disk.makeDirectory("/Orders");
  expect(codeOf(() => disk.makeDirectory("/orders"))).toBe("EEXIST");
  expect([disk.stat("/ORDERS")?.kind, disk.list("/")]).toEqual(["directory", ["Orders"]]);
});
