import { expect, test } from "vitest";
import { refusal } from "../../../workloads/load.fixture.ts";
import { readVerifyFlags } from "./verify.ts";

test.for([
  [{ only: ["crash"] }, /Did you mean "crashes"/],
  [{ duration: "5s", bitFlips: "10" }, /--duration and --bit-flips.*Give only one/],
  [{ only: ["model"], kills: "3" }, /--only leaves out "kills"/],
  [{ round: "3" }, /needs one check/],
])("%j is bad input", ([flags, message]) => {
  expect(refusal(() => readVerifyFlags(Object.assign({ seed: "1" }, flags)))).toMatch(message);
});
