import { expect, it, vi } from "vitest";
import { catalogue } from "./article.ts";
import { renderReport, runArticle } from "./render.ts";
import { inventTour } from "./run.fixture.ts";
import { summaryArticle } from "./summary.ts";
import { renderTerminal } from "./writers/terminal.ts";

vi.mock("vega", () => {
  throw new Error("Vega was loaded");
});
vi.mock("vega-lite", () => {
  throw new Error("Vega-Lite was loaded");
});

it("builds and prints an article without Vega, which only the page needs", async () => {
  const run = inventTour();
  expect(catalogue(runArticle(run)).size).toBeGreaterThan(0);
  expect(renderTerminal(runArticle(run))).toContain("What was found");
  expect(renderTerminal(summaryArticle(run))).toContain("What was found");
  await expect(renderReport(run)).rejects.toThrow("mock");
});
