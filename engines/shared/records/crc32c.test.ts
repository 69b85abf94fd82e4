import { describe, expect, test } from "vitest";
import { seededBytes } from "../../../harness/verify/records.ts";
import { crc32c, hasHardwareCrc, softwareCrc32c } from "./crc32c.ts";

describe.for([crc32c, softwareCrc32c].map((checksum) => ({ checksum, name: checksum.name })))(
  "$name",
  ({ checksum }) => {
    test("gives the standard check value and the vectors of RFC 3720", () => {
      const whole = (bytes) => checksum(bytes, 0, bytes.length);
      expect(whole(new Uint8Array(0))).toBe(0);
      expect(whole(Buffer.from("123456789"))).toBe(0xe3069283);
      expect(whole(new Uint8Array(32))).toBe(0x8a9136aa);
      expect(whole(new Uint8Array(32).fill(0xff))).toBe(0x62a8ab43);
      expect(whole(Uint8Array.from({ length: 32 }, (_, index) => index))).toBe(0x46dd794e);
    });

    test("continues from a seed, wherever the bytes are split", () => {
      const bytes = seededBytes(1, 600);
      const whole = checksum(bytes, 0, 600);
      for (let split = 0; split <= 600; split++) {
        expect(checksum(bytes, split, 600, checksum(bytes, 0, split))).toBe(whole);
      }
    });
  },
);

test.skipIf(!hasHardwareCrc)("native and software agree on any range of a view", () => {
  const bytes = seededBytes(2, 700).subarray(5);
  for (let end = 9; end <= bytes.length; end++) {
    const seed = (end * 0x9e3779b1) >>> 0;
    expect(crc32c(bytes, end % 9, end, seed)).toBe(softwareCrc32c(bytes, end % 9, end, seed));
  }
});
