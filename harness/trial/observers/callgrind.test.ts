import { expect, test } from "vitest";
import { profileOf } from "./callgrind.ts";

test("a function is charged its own instructions, and compiled code gets its name", () => {
  const dump = ["fn=append", "0 10", "cfn=crc", "calls=1 0", "0 500", "0 5", "fn=crc", "0 500"];
  dump.push("fn=0x0000000000001010", "0 7", "fn=0x0000000000009000", "0 1");
  const compiled = [{ start: 0x1000, end: 0x1100, name: "audit" }];
  expect(Object.fromEntries(profileOf(dump.join("\n"), compiled))).toEqual({
    append: 15,
    crc: 500,
    audit: 7,
    "code without symbols": 1,
  });
});
