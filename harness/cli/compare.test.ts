import { expect, test } from "vitest";
import { compare, runWith } from "../../results/comparison/runs.fixture.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { checkFlagsFit, parseLimits, readCompareFlags, render } from "./compare.ts";

test("--fail-over takes a general limit and one for each metric", () => {
  expect(parseLimits([])).toEqual({ general: null, named: {} });
  expect(parseLimits(["10%,Bytes-Written=0", "append.latency_p99=200%, throughput=OFF"])).toEqual({
    general: 0.1,
    named: { bytes_written: 0, "append.latency_p99": 2, throughput: null },
  });
});

test.each([
  [{ failOver: ["5"] }, /not a percentage/],
  [{ failOver: ["-5%"] }, /negative/],
  [{ failOver: ["2,5%"] }, /ambiguous/],
  [{ failOver: ["5%", "6%"] }, /given twice/],
  [{ failOver: ["thruput=5%"] }, /no metric "thruput"/],
  [{ failOver: ["live_bytes=5%"] }, /cannot be gated/],
  [{ budget: "60" }, /needs a unit/],
  [{ format: "markdwon" }, /Did you mean "markdown"/],
  [{ format: "junit", json: true }, /contradict/],
])("%j is refused", (flags, message) => {
  expect(() => readCompareFlags(flags)).toThrow(message);
});

test("the default workload has all four operations", () => {
  const { phases } = loadWorkload(readCompareFlags({}).workloads[0]).workload;
  expect(phases.map(({ name }) => name).join()).toBe(
    "append,offset-lookup,time-lookup,scan,retention",
  );
});

test("a flag that would have no effect is refused", () => {
  expect(() => checkFlagsFit("two run folders", { dataDir: "x" })).toThrow(/--data-dir does not/);
  expect(() => checkFlagsFit("--git", { git: "a..b", base: "x" })).toThrow(/"x" does not/);
  expect(() => checkFlagsFit("--git", { git: "a..b", build: "make" })).not.toThrow();
});

function comparisonNamed(name) {
  const side = (syncs, rates) =>
    runWith(
      {
        "counted sync_calls": syncs,
        "counted bytes_written": 500,
        "measured append throughput": rates,
      },
      { name },
    );
  return compare(side(20_000, [90, 100, 110]), side(20_001, [80, 100, 120]));
}

test("the table shows what changed, however little, and counts the rest", () => {
  const text = render(comparisonNamed("append"), "table");
  expect(text).toMatch(/sync_calls +regressed +20,000 +20,001 +\+0\.005% +exact +0%/);
  expect(text).toMatch(/append throughput +undecided .* -\d+\.\d% to \+\d+\.\d% +5%/);
  expect(text).not.toContain("bytes_written");
  expect(text).toMatch(
    /Gated: 2 exact counts \(1 unchanged\) and 1 timing\.\s+Regression in sync_calls$/,
  );
});

test("JUnit has a case for each gated metric, and one for the verdict", () => {
  const xml = render(comparisonNamed("append"), "junit");
  expect(xml).toContain('name="loglab compare" tests="4" failures="2" errors="0">');
  // Jenkins's schema, junit-10.xsd, has this attribute on a suite alone.
  expect(xml.match(/<\w+(?= [^>]*skipped="1")/g)).toEqual(["<testsuite"]);
  expect(xml).toContain('name="load: sync_calls"><failure message="sync_calls in load went from');
});

test("Markdown leads with the verdict", () => {
  const text = render(comparisonNamed("append"), "markdown");
  expect(text).toMatch(/^### loglab: Regression in sync_calls\n/);
  expect(text).toContain("| load: sync_calls | **regressed** | 20,000 | 20,001 |");
});

test.each(["table", "markdown"])(
  "a %s explains a percentile that falls while its change rises",
  (format) => {
    const comparison = compare({}, { "measured append latency_p99": 100 });
    const withChange = (change) => {
      const changes = comparison.changes.map((each) => ({ ...each, base: 125, head: 100, change }));
      return render({ ...comparison, changes }, format);
    };
    expect(withChange(0.4)).toContain("typical trial");
    expect(withChange(-0.2)).not.toContain("typical trial");
  },
);

/** With `text` in every place that a user's words can reach. */
function comparisonFullOf(text) {
  const comparison = comparisonNamed(text);
  const failure = { side: "head", workload: text, engine: text, reason: text };
  const changes = comparison.changes.map((change) => ({ ...change, engine: text, phase: text }));
  return { ...comparison, base: text, head: text, changes, failures: [failure], notes: [text] };
}

const MARKUP = `</details><b a='1'>"é"|&amp; ]]> *x* _y_ \`z\` ~~$1$~~ ![a](b) \\ {};`;
const CONTROLS = "\0\u001b[2J\r\n\u0085\u2028\ud800\ufffe\uffff";
const withoutEntities = (text) =>
  text.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));

test.each([
  ["markdown", /(?<!&)#|[\n<>|*`~$[\]\\]|\b_|_\b|&(?!#\d+;)/g],
  ["junit", /[\n<>"']|&(?!#\d+;)/g],
])("users' text adds no markup to %s, and reads back whole", (format, markup) => {
  const [hostile, harmless] = [MARKUP, "WORD"].map((text) =>
    render(comparisonFullOf(text), format),
  );
  expect(hostile.match(markup)).toEqual(harmless.match(markup));
  expect(withoutEntities(hostile)).toBe(withoutEntities(harmless).split("WORD").join(MARKUP));
});

test.each(["table", "markdown", "junit"])(
  "users' text cannot break or steer a %s line",
  (format) => {
    const [hostile, harmless] = [CONTROLS, "x"].map((text) =>
      render(comparisonFullOf(text), format),
    );
    expect(hostile.match(/\p{Cc}/gu)).toEqual(harmless.match(/\p{Cc}/gu));
  },
);

test("JUnit holds no character that XML forbids, and JSON holds every one", () => {
  const comparison = comparisonFullOf(CONTROLS);
  expect(render(comparison, "junit")).toMatch(/^[\n -~]+$/);
  expect(JSON.parse(render(comparison, "json"))).toEqual(comparison);
});

test("a comment on a pull request mentions nobody, and links to nothing", () => {
  const text = render(comparisonFullOf("@team/log #12 GH-3 http://a.test www.a.test"), "markdown");
  expect(withoutEntities(text)).not.toMatch(/@team|#12|GH-3/);
  expect(text).not.toMatch(/:\/\/|www\./);
});

test("a comment stays within what GitHub takes, and puts a regression first", () => {
  const comparison = comparisonNamed("append");
  const regressed = comparison.changes.find(({ verdict }) => verdict === "regressed");
  // What is accepted stands beside a regression, and what has passed is folded away.
  const many = ["accepted", "passed"].flatMap((verdict) =>
    Array(2000).fill({ ...regressed, verdict }),
  );
  const text = render({ ...comparison, changes: [...many, regressed] }, "markdown");
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/\*\*regressed\*\*.*1851 more rows.*<details><summary>2000 other metrics/s);
});
