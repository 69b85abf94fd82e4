import { describe, expect, it, test } from "vitest";
import { entryAt, entryFor, hour, runAt } from "../../results/history/history.fixture.ts";
import { trendsOf } from "../../results/history/trends.ts";
import { catalogue } from "../article.ts";
import { AWKWARD } from "../run.fixture.ts";
import { renderPage } from "../writers/html.ts";
import { historyArticle } from "./article.ts";
import { caveatsOf, sizeText, Wording } from "./wording.ts";

describe("the trend page", () => {
  it("stays short for thousands of commits with hundreds of changes", () => {
    const [even, odd] = [10, 11].map((syncs) => entryAt(0, { syncs }));
    const entries = Array.from({ length: 2000 }, (_, number) => ({
      ...(Math.floor(number / 5) % 2 === 0 ? even : odd),
      id: String(number),
      commit: { ...even.commit, name: `c${number}`, committedAt: hour(number) },
    }));
    const article = historyArticle(trendsOf(entries), [], []);
    const { blocks } = article.sections[0];
    const headings = blocks.filter(({ kind }) => kind === "heading");
    expect(headings).toHaveLength(20);
    expect(headings[0].text).toMatch(/^At c1995 .* after c1994$/);
    expect(blocks.at(-1).text).toContain("379 older change points");
    const lengths = [...catalogue(article).keys()].map(({ data }) => data.length);
    expect(Math.max(...lengths)).toBe(100);
  });

  it("draws a step, and keeps a user's names as text", async () => {
    const entries = [AWKWARD, "constructor"].map((name, number) =>
      entryFor(runAt(number, { syncs: 10 + number }), { name }),
    );
    const page = await renderPage(historyArticle(trendsOf(entries), [], []));
    const markup = page.replace(/<script.*?<\/script>/gs, "");
    expect(markup).toContain("Worse, +10%");
    expect(markup).toMatch(/<tspan[^>]*>constructor<\/tspan>/);
    expect(markup).not.toContain("=../<b>");
    expect(markup).not.toContain("NaN");
  });

  it("tells machines apart, and says what each run lacked", () => {
    const other = { ...runAt(2), status: "interrupted" };
    other.machine.cpu = "Other";
    const trends = trendsOf([entryAt(1), entryFor(other, { isDirty: true })], ["throughput"]);
    expect(trends.series.map((series) => new Wording(trends).title(series))).toEqual([
      "demo / btree / append / throughput (machine 1)",
      "demo / btree / append / throughput (machine 2)",
    ]);
    expect(caveatsOf(trends).join("\n")).toMatch(
      /2 measured series.*1 run had uncommitted.*c2-dirty: The run did not finish.*Machine 2.*Other/s,
    );
  });
});

test.each([
  [0.1234, "+12.3%"],
  [-0.9997, "-99.9%"],
  [-1, "-100%"],
])("a change of %d reads %s, and only a fall to zero reads as all", (change, text) => {
  expect(sizeText({ change })).toBe(text);
});
