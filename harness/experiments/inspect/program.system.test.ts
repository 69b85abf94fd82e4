import { expect, test } from "vitest";
import { loglab } from "../../cli/cli.fixture.ts";
import { closedStore } from "./store.fixture.ts";

test("the program takes the flags, and ends quietly when its reader has left", async () => {
  const dir = await closedStore("hash-index");
  const result = await loglab(dir, ["inspect", ".", "--records", "--value-bytes", "1KiB"], {
    shellFirst: "exec > >(head -n 1)",
  });
  expect(result).toEqual({ code: 0, stdout: `${dir} (hash-index)\n`, stderr: "" });
});
