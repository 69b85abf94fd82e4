import { expect, test } from "vitest";
import { refusal } from "../../../workloads/load.fixture.ts";
import { readVerifyFlags } from "./verify.ts";

test.for([
  [{ only: ["crash"] }, /Did you mean "crashes"/],
  [{ duration: "5s", bitFlips: "10" }, /--duration and --bit-flips.*Give only one/],
  [{ only: ["model"], kills: "3" }, /--only leaves out "kills"/],
  [{ level: "durabel" }, /Did you mean "durable".*basic, durable, full/],
  [{ level: "basic", only: ["model,kills"] }, /--level basic leaves out "kills"/],
  [{ level: "durable", bitFlips: "3" }, /--level durable leaves out "damage"/],
  [{ round: "3" }, /needs one check/],
])("%j is bad input", ([flags, message]) => {
  expect(refusal(() => readVerifyFlags(Object.assign({ seed: "1" }, flags)))).toMatch(message);
});
