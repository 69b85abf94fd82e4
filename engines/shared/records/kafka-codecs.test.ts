import { gzipSync } from "node:zlib";
import { snappyCompress } from "hysnappy";
import { expect, test } from "vitest";
import { Random } from "../../../workloads/random.ts";
import { mutate } from "../../fuzz.fixture.ts";
import { CODECS, expand, MAX_EXPANDED_BYTES } from "./kafka-codecs.ts";

const TEXT = Array.from({ length: 40 }, (_, line) => `line ${line % 7} of the log\n`).join("");
const SKIPPABLE = hex("5a2a4d18 03000000 010203");

function hex(digits) {
  return Buffer.from(digits.replaceAll(" ", ""), "hex");
}

function xerial(...texts) {
  const blocks = texts.flatMap((text) => {
    const block = snappyCompress(Buffer.from(text));
    return [hex(block.length.toString(16).padStart(8, "0")), block];
  });
  return Buffer.concat([hex("82534e4150505900 00000001 00000001"), ...blocks]);
}

const FRAMES = {
  gzip: gzipSync(TEXT),
  "snappy in xerial's blocks": xerial(TEXT.slice(0, 100), TEXT.slice(100)),
  // lz4 -BX --content-size
  "lz4 with checksums and its size": Buffer.from(
    "BCJNGHxA0AIAAAAAAACeOgAAAPEDbGluZSAwIG9mIHRoZSBsb2cKEgAdMRIAHTISAB0zEgAdNBIAHTUSAB02EgAPfgD//zdQIGxvZwqJPrp4AAAAAD8moAU=",
    "base64",
  ),
  // zstd --check
  "zstd with a checksum and its size": Buffer.from(
    "KLUv/WTQAa0DAJQDbGluZSAwIG9mIHRoZSBsb2cKMTIzNDU2MDEyMzQ1NjAxMjM0NTYwMTIzNDU2MDEyMzQ1NjAxMjM0KCDg55zMN7NZ5pvZLPPNbJb5ZjbLfDObZb6ZzWK+mc0y38xmmW9ms8w3s1nmm9ks881slvn4ZEpIdpjTf9E=",
    "base64",
  ),
  // zstd --ultra -22, from a pipe
  "zstd with a window of 128 MiB": Buffer.from(
    "KLUv/QCIbQEAwGxpbmUgMCBvZiB0aGUgbG9nCjEyMzQ1NgggkGPrTwIV4G5ms5xvZplCCTYM",
    "base64",
  ),
};

const codecOf = (name) => CODECS.indexOf(name.split(" ")[0]);
const textOf = (name, ...parts) =>
  Buffer.from(expand(codecOf(name), Buffer.concat(parts))).toString();

test.for(Object.entries(FRAMES))("%s expands, alone and twice in a row", ([name, frame]) => {
  expect(textOf(name, frame)).toBe(TEXT);
  const between = /lz4|zstd/.test(name) ? [SKIPPABLE] : [];
  expect(textOf(name, frame, ...between, frame)).toBe(TEXT + TEXT);
  expect(() => textOf(name, frame.subarray(0, -5))).toThrow(/./);
});

test("snappy expands without framing too", () => {
  expect(textOf("snappy", snappyCompress(Buffer.from(TEXT)))).toBe(TEXT);
});

test("an lz4 block may copy from the block before it", () => {
  // lz4 -B4 -BD
  const first = `14010000 af6162636465666768696a0a00 ${"ff".repeat(256)} de506263646566`;
  const second = `1b000000 0ffa ${"ff".repeat(18)} 6950666768696a`;
  const frame = hex(`04224d1844405e ${first} ${second} 00000000 48425123`);
  expect(textOf("lz4", frame)).toBe("abcdefghij".repeat(7000));
});

test.each([
  ["copies from where it writes", "10 61 0000 10 62"],
  ["copies from before the frame", "10 61 0200 10 62"],
  ["ends within its literals", "50 61 62"],
  ["ends within a distance", "10 61 01"],
  ["ends with a copy", "10 61 0100"],
])("an lz4 block that %s is refused, and gives no bytes that were never sent", (_, digits) => {
  const block = hex(digits);
  const head = Buffer.concat([hex("04224d18 6070 73"), Buffer.of(block.length, 0, 0, 0)]);
  expect(() => textOf("lz4", head, block, hex("00000000"))).toThrow(/copies from|ends early/);
});

const BOMBS = {
  gzip: () => Buffer.concat(Array(65).fill(gzipSync(Buffer.alloc(2 ** 20)))),
  snappy: () => hex("81808020 00"),
  lz4: () => {
    const block = hex(`00000000 1f 00 0100 ${"ff".repeat(16_000)} 00 00`);
    block.writeUInt32LE(block.length - 4);
    return Buffer.concat([hex("04224d18 6070 73"), ...Array(17).fill(block), hex("00000000")]);
  },
  zstd: () => hex(`28b52ffd 0038 ${"02001000".repeat(512)} 03001000`),
};

test.for(Object.keys(BOMBS))("%s stops at the limit", (name) => {
  expect(expand(codecOf(name), BOMBS[name]())).toBeNull();
});

test.for(Object.entries(FRAMES))(
  "%s, mutated, is refused or stays within the limit",
  ([name, frame]) => {
    const outcomes = new Set();
    for (let seed = 1; seed <= 150 * Number(process.env.LOGLAB_SOAK ?? 1); seed++) {
      try {
        const expanded = expand(codecOf(name), mutate(frame, new Random(seed)));
        outcomes.add((expanded?.length ?? 0) <= MAX_EXPANDED_BYTES);
      } catch {
        outcomes.add("refused");
      }
    }
    expect(outcomes).toEqual(new Set([true, "refused"]));
    // A library that bad input left in a bad state would show here.
    expect(textOf(name, frame)).toBe(TEXT);
  },
);
