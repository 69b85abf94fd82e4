import { expect, it, vi } from "vitest";
import { loadRasterizer } from "./files.ts";

vi.mock("@resvg/resvg-js", () => {
  throw new Error("not installed");
});

it("says what to install when resvg is missing", async () => {
  await expect(loadRasterizer()).rejects.toThrow("npm install @resvg/resvg-js");
});
