import { describe, expect, test } from "vitest";
import { renderTerminal } from "../../../report/writers/terminal.ts";
import { valuesOf } from "../../devices/profile.ts";
import { near, MiB } from "../../devices/simulation.fixture.ts";
import { calibrationArticle } from "./article.ts";
import { noiseWarnings } from "./calibrate.ts";
import { crossCheck } from "./fio.ts";
import { fitFigures } from "./fit.ts";
import { CALL_BYTES, scatteredPositions } from "./probes.ts";
import { fitCosts } from "./processor-fit.ts";
import { errorsOf } from "./validate.ts";
import { NO_COSTS } from "../../devices/processor.ts";

const INVENTED = {
  cachedReadMs: CALL_BYTES.map((bytes) => 0.002 + bytes / 4.096e6),
  appendMs: CALL_BYTES.map((bytes) => 0.004 + bytes / 2.048e6),
  streamReadBytesPerSecond: 5e8,
  randomReadMs: 0.103,
  shortReadMs: 0.3,
  pacedReadMs: 0.002 + 0.016 + 0.065_536,
  queuedReadsPerSecond: 50_000,
  emptySyncMs: 0.202,
  overwriteSyncMs: 0.508,
  appendSyncMs: 1.508,
  scatteredPages: 2001,
  scatteredSyncMs: 100.508,
  largeBytes: 16e6,
  largeSyncMs: 41.508,
  warmDeleteMs: 6.55,
  coldDeleteMs: 2.55,
  smallDeleteMs: 0.55,
  createMs: 0.042,
  deleteMs: 0.05,
};

const fitted = (rounds) => valuesOf({ figures: fitFigures(rounds) });

describe("fitting", () => {
  test("takes from each timing what the model adds by itself", () => {
    expect(fitted([INVENTED])).toEqual({
      callMs: 0.002,
      readCopyBytesPerSecond: 4.1e9,
      writeCallMs: 0.004,
      writeCopyBytesPerSecond: 2.05e9,
      readBytesPerSecond: 5e8,
      readLatencyMs: 0.1,
      readPageMs: 0.0524,
      fillBytesPerSecond: 1e9,
      readIops: 50_000,
      flushMs: 0.2,
      writeLatencyMs: 0.3,
      journalCommitMs: 1,
      writeIops: 20_000,
      writeBytesPerSecond: 4e8,
      createMs: 0.04,
      deleteMs: 0.05,
      freeMs: 0.5,
      freeBytesPerSecond: 8e9,
      dropBytesPerSecond: 4e9,
    });
    for (const { basis } of Object.values(fitFigures([INVENTED]))) expect(basis).toBe("measured");
  });

  test("ignores one bad round, and warns when most disagree", () => {
    const rounds = (...slowness) =>
      slowness.map((factor) => ({ ...INVENTED, randomReadMs: 0.103 * factor }));
    expect(fitted(rounds(1, 1, 50, 1, 1))).toEqual(fitted([INVENTED]));
    expect(noiseWarnings(rounds(1, 1, 50, 1, 1))).toEqual([]);
    expect(noiseWarnings(rounds(1, 2, 3, 4, 5))[0].message).toMatch(/: random reads\.$/);
  });

  test("gives figures within range where noise makes a difference negative", () => {
    const noise = { appendSyncMs: 0.1, emptySyncMs: 0.9, warmDeleteMs: 1, largeSyncMs: 1 };
    expect(fitted([{ ...INVENTED, ...noise, appendMs: [5, 4, 3, 2, 1] }])).toMatchObject({
      journalCommitMs: 0,
      writeLatencyMs: 0.00001,
      dropBytesPerSecond: 1e12,
      writeCopyBytesPerSecond: 1e12,
    });
  });
});

test("the random probes read every other page once", () => {
  const pages = [...scatteredPositions(MiB)].map((position) => position / 4096);
  const inOrder = Array.from({ length: 127 }, (_, index) => 2 * index + 2);
  expect(pages).not.toEqual(inOrder);
  expect(pages.sort((left, right) => left - right)).toEqual(inOrder);
});

test("the errors are medians without their signs, over all work and over durable appends", () => {
  const times = [
    ["cold scan", 50],
    ["retention", 100],
    ["sync every batch", 40],
  ].map(([workload, measuredMs]) => ({ engine: "log", workload, measuredMs, predictedMs: 60 }));
  const { predictions, medianError, durableError } = errorsOf(times, 3);
  expect(predictions[1].error).toBeCloseTo(-0.4);
  expect([medianError, durableError]).toEqual([near(0.4, 1e-9), near(0.5, 1e-9)]);
});

describe("the processor's prices", () => {
  const sampleOf = (prices, work) => {
    const processorMs = Object.entries(work).reduce(
      (sum, [name, n]) => sum + n * (prices[name] ?? 0),
      0,
    );
    return { work: { ...NO_COSTS, ...work }, processorMs, measuredMs: 50 + Math.abs(processorMs) };
  };
  const WORK = [
    { append: 1000, appendedRecord: 100_000, writtenKiB: 10_000 },
    { append: 30_000, appendedRecord: 30_000, writtenKiB: 5000 },
    { append: 2000, appendedRecord: 50_000, writtenKiB: 50_000 },
  ];

  test("are found from phases that mix them", () => {
    const prices = { append: 0.002, appendedRecord: 0.0003, writtenKiB: 0.001 };
    expect(fitCosts(WORK.map((work) => sampleOf(prices, work)))).toEqual({
      ...NO_COSTS,
      ...prices,
    });
  });

  test("are never below 0, whatever the noise", () => {
    const prices = { append: -0.001, appendedRecord: 0.0005 };
    expect(fitCosts(WORK.map((work) => sampleOf(prices, work))).append).toBe(0);
  });
});

describe("the cross-check", () => {
  const figures = fitted([INVENTED]);

  test("sets each of fio's results beside ours", async () => {
    const [idle, busy] = [
      { bw_bytes: 0, iops: 0 },
      { bw_bytes: 6e8, iops: 4000 },
    ];
    const { rows } = await crossCheck(figures, async ([mode]) => {
      const job = mode.endsWith("read") ? { read: busy, write: idle } : { read: idle, write: busy };
      return `note: before the JSON\n${JSON.stringify({ jobs: [job] })}`;
    });
    expect(rows.map(({ fio }) => fio)).toEqual([6e8, 6e8, 0.25, 0.25, 4000, 4000]);
    expect(rows[3].ours).toEqual(near(0.5, 1e-9));
  });

  test.each([
    [{ code: "ENOENT" }, "fio is not installed"],
    [{ stderr: "no O_DIRECT here\nmore" }, "fio failed: no O_DIRECT here"],
    [{}, "fio failed: it gave no result that loglab can read"],
  ])("says why it was skipped: %j", async (details, skipped) => {
    const fail = () => Promise.reject(Object.assign(new Error("failed"), details));
    expect(await crossCheck(figures, fail)).toEqual({ skipped, rows: [] });
  });
});

test("the article gives the figures, the errors, what was left out, and a command to paste", () => {
  const times = ["scan", "sync every batch"].map((workload) => ({
    engine: "log",
    workload,
    measuredMs: 50,
    predictedMs: 60,
  }));
  const calibration = {
    profile: {
      description: "A disk",
      figures: fitFigures([INVENTED]),
      processor: { log: NO_COSTS },
    },
    crossCheck: { skipped: "fio is not installed", rows: [] },
    validation: errorsOf(times, 1),
    warnings: [{ message: "It was busy.", advice: "Try again." }],
  };
  const text = renderTerminal(calibrationArticle(calibration, "/my disk.yaml"), 40);
  expect(text).toMatch(/readBytesPerSecond +measured +500 MB\/s/);
  expect(text).toMatch(/log: scan +50.0 ms +60.0 ms +\+20%/);
  expect(text).toMatch(/No cross-check: fio is not\s+installed[^]*It was busy. Try again./);
  expect(text).toContain("loglab run --device '/my disk.yaml'");
});
