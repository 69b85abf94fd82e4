import { expect, test } from "vitest";
import { allowedCores } from "./shared-core.ts";

test("the allowed cores are read from ranges and single numbers", () => {
  expect(allowedCores("Cpus_allowed:\tff\nCpus_allowed_list:\t0-2,7\n")).toEqual([0, 1, 2, 7]);
  expect(allowedCores("Name:\tnode\n")).toEqual([]);
});
