// The lab as a reader has it: the file that `loglab lab` writes, opened from disk in Chromium.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { loglab } from "../harness/cli/cli.fixture.ts";
import { launchChromium } from "../report/browser.fixture.ts";
import { loadRun } from "../results/run-folder.ts";
import { scratchFolder } from "../tests/scratch.fixture.ts";
import { frameOf } from "./model/lab.fixture.ts";
import { DESIGNS } from "./model/scene.ts";

const PATIENCE = { timeout: 60_000 };
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
let browser;
let folder;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "loglab-test-"));
  await loglab(folder, ["lab", "--out", "lab.html"]);
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true, force: true });
});

const urlOf = (name) => pathToFileURL(join(folder, name)).href;

async function open(address = "", options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    offline: true,
    ...options,
  });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(PATIENCE.timeout);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  // Keeps the worker's latest frame where a test can see it.
  await page.addInitScript(() => {
    window.Worker = class extends Worker {
      constructor(...given) {
        super(...given);
        this.addEventListener("message", ({ data }) => (window.frame = data.frame ?? window.frame));
      }
    };
  });
  await page.goto(`${urlOf("lab.html")}#${address}`);
  await settled(page);
  return page;
}

const settled = (page) => page.locator("[aria-busy=false]").waitFor();
const button = (place, name) => place.getByRole("button", { name, exact: true });
const region = (page, name) => page.getByRole("region", { name, exact: true });
const until = (read) => expect.poll(read, PATIENCE);
const addressIn = (page) => until(() => new URL(page.url()).hash.slice(1));
const storesIn = (page) => page.evaluate(() => window.frame.stores);

async function press(page, name) {
  await button(page, name).click();
  await settled(page);
}

test.each([
  ["hdd", 1, 10, "never", 1],
  ["nvme", 3, 100, "batch", 7],
])(
  "on %s with %i partitions, its counts are those of loglab run",
  async (device, partitions, batch, sync, seed) => {
    const place = scratchFolder();
    const segments = { segmentBytes: "32KiB" };
    const workload = {
      partitions,
      cacheBytes: "256KiB",
      pageCacheBytes: "1MiB",
      timestamps: { recordsPerSecond: 1000 },
      engineOptions: { "segmented-log": segments, "hash-index": segments },
      phases: [
        { name: "append", produce: { records: 18_000, batch }, sync },
        { name: "lookup", lookup: { by: "offset", count: 300 }, cache: "as-is" },
      ],
    };
    writeFileSync(join(place, "lab.json"), JSON.stringify(workload));
    const flags = [
      "--device",
      device,
      "--seed",
      `${seed}`,
      "--engine",
      DESIGNS.join(),
      "--out",
      "run",
    ];
    expect(await loglab(place, ["run", "lab.json", ...flags])).toMatchObject({ code: 0 });
    const { trials } = loadRun(join(place, "run"));
    const knobs = `device=${device}&partitions=${partitions}&batch=${batch}&sync=${sync}&seed=${seed}`;
    const page = await open(`${knobs}&do=append*18000.sync.lookups*300`);

    for (const { design, totals } of await storesIn(page)) {
      const phases = trials.find(({ engine }) => engine === design).phases.slice(0, 2);
      const sum = (name) =>
        phases
          .flatMap(({ measurements }) => measurements.filter(({ metric }) => metric === name))
          .reduce((all, { value }) => all + value, 0);
      expect({ design, ...totals }).toMatchObject({
        design,
        bytesWritten: sum("bytes_written"),
        bytesRead: sum("bytes_read"),
        writes: sum("write_calls"),
        reads: sum("read_calls"),
        syncs: sum("sync_calls"),
        deviceBytesWritten: sum("device_bytes_written"),
        deviceBytesRead: sum("device_bytes_read"),
        seeks: sum("seeks"),
      });
      expect(Math.min(totals.bytesRead, totals.seeks)).toBeGreaterThan(0);
    }
  },
);

test("every operation gives in the browser what it gives in Node", async () => {
  const address =
    "keys=random&do=append*3000.time-5.consume*9.expire.append*90.plug.append*500.flip";
  const pick = ({ totals, events, outcome }) => ({ totals, events, outcome });
  expect((await storesIn(await open(address))).map(pick)).toEqual(
    (await frameOf(address)).stores.map(pick),
  );
});

test("it steps, plays and pauses, and the address follows", async () => {
  const page = await open();
  await press(page, "Step");
  await addressIn(page).toBe("do=append*5010");
  expect(await region(page, "Segmented log").locator(".changed").count()).toBeGreaterThan(0);
  await page.getByLabel("Speed").selectOption("100 calls/s");
  await button(page, "Play").click();
  await until(async () => (await storesIn(page))[3].liveRecords).toBeGreaterThan(6000);
  await press(page, "Pause");
  await until(
    async () => `#do=append*${(await storesIn(page))[0].liveRecords}` === new URL(page.url()).hash,
  ).toBe(true);
  const totals = (stores) => stores.map((store) => store.totals);
  const linked = await open(new URL(page.url()).hash.slice(1));
  expect(totals(await storesIn(linked))).toEqual(totals(await storesIn(page)));
  expect(await region(page, "B+tree").innerText()).toMatch(/\d+ splits/);
});

test("Undo takes back one press, and each view keeps its scene", async () => {
  const page = await open("keys=random&do=append*50");
  for (const name of ["Step", "Step", "Undo", "Four designs", "Cluster", "Kill 1", "Undo"])
    await press(page, name);
  await addressIn(page).toBe("view=cluster");
  await press(page, "Four designs");
  await addressIn(page).toBe("keys=random&do=append*60");
  expect((await storesIn(page))[0].liveRecords).toBe(60);
});

test("a stream fills the scene to its limit, and stops there each time", async () => {
  const page = await open("do=lookups*199990");
  await page.getByLabel("Stream").selectOption("random lookups");
  await page.getByLabel("Speed").selectOption("2,000 calls/s");
  for (let times = 0; times < 2; times++) await button(page, "Play").click();
  await button(page, "Play").waitFor();
  await addressIn(page).toBe("do=lookups*200000");
  expect(await page.getByRole("alert").innerText()).toContain("can hold 200,000 lookups");
});

test("a link that names only a lesson shows that lesson's scene", async () => {
  expect(await region(await open("lesson=replicas"), "What happens").count()).toBe(1);
});

test("a lookup lights its path step by step, and opens as explain's slide", async () => {
  const page = await open("do=append*1500.cold");
  const log = region(page, "Segmented log");
  await page.getByLabel("Offset, or").fill("777");
  await press(page, "Find offset");
  await until(() => page.locator(".stepper").innerText()).toMatch(/step (\d) of \1/);
  const whole = await log.locator(".lit").count();
  for (let step = 0; step < 5; step++) await button(page, "Back").click();
  expect([await log.locator(".lit").count(), whole > 2]).toEqual([1, true]);
  expect(await log.innerText()).toContain("offset 777 is in the batch");
  await button(log, "As a slide").click();
  expect(await page.getByRole("dialog").innerText()).toContain(
    "segmented-log: looking up offset 777",
  );
  await page.keyboard.press("Escape");
  await page.getByLabel("Offset, or").fill("soon");
  await button(page, "Find time (ms)").click();
  expect(await page.getByRole("alert").innerText()).toContain("as a whole number");
});

test("a click on a batch or a page shows its bytes", async () => {
  const page = await open("enlarge=btree&do=append*200");
  await region(page, "Segmented log").locator("[data-cell]").nth(2).click();
  await until(() => page.getByRole("dialog").innerText()).toMatch(
    /offsets 20 to 29.*00 00 00 00 00 00 00 14\s+base offset\s+20/s,
  );
  await button(page, "Close").click();
  expect(await page.getByRole("dialog").count()).toBe(0);
  await region(page, "B+tree").locator("[data-cell]").last().click();
  await until(() => page.getByRole("dialog").innerText()).toMatch(/Leaf page.*level\s+0, a leaf/s);
});

test("a knob runs the same operations again; the plug, a flip and Undo do what they say", async () => {
  const page = await open("do=append*300");
  const log = () => region(page, "Segmented log").innerText();
  await press(page, "Pull the plug");
  expect(await log()).toMatch(
    /Recovery kept \d+ of 300 records. No sync was asked for the last 300/,
  );
  await page.getByRole("combobox", { name: "Sync" }).selectOption("Every batch");
  await until(log).toContain("Recovery kept 300 of 300 records. All were synced");
  await press(page, "Flip a bit");
  expect(await region(page, "Hash index").innerText()).toContain("It refuses to open");
  expect(await page.locator(".damaged").count()).toBeGreaterThanOrEqual(3);
  await press(page, "Undo");
  await addressIn(page).toBe("sync=batch&do=append*300.plug");
  expect(await page.locator(".damaged").count()).toBe(0);
});

test("with 100,000 records the page stays small, and takes presses while the engines work", async () => {
  const page = await open("batch=1&do=");
  for (let times = 0; times < 10; times++) await button(page, "Append 10,000 records").click();
  await press(page, "Find offset");
  expect((await storesIn(page)).map(({ liveRecords }) => liveRecords)).toEqual(
    Array(4).fill(100_000),
  );
  expect(await page.locator("svg *").count()).toBeLessThan(8000);
});

test("a lesson asks first, and then answers from the run", async () => {
  const page = await open();
  await press(page, "Why not a B+tree");
  const lesson = region(page, "Lesson");
  expect((await storesIn(page))[2].liveRecords).toBe(0);
  await button(lesson, "About the same").click();
  await button(lesson, "Next step").waitFor();
  const perByte = await region(page, "B+tree").locator("dd").nth(1).innerText();
  expect(await lesson.innerText()).toContain(
    `The answer: About twice as much. It wrote ${perByte}`,
  );
  await addressIn(page).toBe("do=append*20000.sync&lesson=btree&step=1&guess=0");
  await page.reload();
  await button(lesson, "Next step").click();
  await until(() => lesson.innerText()).toContain("With 100 partitions");
});

test("the queue and the cluster can be played with", async () => {
  const page = await open();
  await press(page, "Log and queue");
  for (const name of ["A takes 4", "B takes 4", "A rewinds"]) await press(page, name);
  expect(await region(page, "Log").innerText()).toContain("Group A: offset 0");
  expect(await region(page, "Queue").innerText()).toMatch(
    /4 stored, 4 deleted.*Group A: 4 entries/s,
  );

  await press(page, "Cluster");
  const course = () => region(page, "What happens").innerText();
  expect(await course()).toMatch(/By the end, [1-9]\d+ of/);
  await page.getByRole("combobox", { name: "Acks" }).selectOption("All in sync");
  await until(course).toContain("By the end, 0 of");
  await page.getByLabel("Moment").fill("1000");
  await press(page, "Kill 1");
  expect(await course()).toContain("1.00 s broker 1 is killed");
  await page.getByRole("button", { name: /Partition 0 on .*: leader/ }).click();
  await addressIn(page).toMatch(/place=\d\d(\.\d{3}){5}&do=kill-1-1000\.kill-0-1500/);
  await button(page, "Play").click();
  await until(() => page.locator(".moment").innerText()).not.toContain("1.00 s");
});

test.each(["", "view=delivery", "view=cluster"])(
  "every picture of %j is saved as SVG and as PNG",
  async (address) => {
    const page = await open(address, { colorScheme: "dark" });
    const buttons = await page.getByRole("button", { name: /^Save / }).all();
    expect(buttons.length).toBe(2 * (await page.locator(".card").count()));
    for (const one of buttons) {
      const [download] = await Promise.all([page.waitForEvent("download"), one.click()]);
      const text = readFileSync(await download.path(), "latin1");
      expect(text).toMatch(
        download.suggestedFilename().endsWith(".png")
          ? /^\x89PNG[^]{5000}/
          : /^<svg xmlns[^]*#101418[^]*<text/,
      );
    }
  },
);

test("the snippet embeds the same scene", async () => {
  const page = await open("keys=random&enlarge=lsm&do=append*700");
  await button(page, "Share").click();
  writeFileSync(
    join(folder, "post.html"),
    await page.getByRole("textbox", { name: "Snippet" }).inputValue(),
  );
  const totals = await region(page, "LSM tree").locator(".totals").innerText();
  await page.goto(urlOf("post.html"));
  const embedded = page.frameLocator("iframe");
  await settled(embedded);
  expect(await embedded.locator(".enlarged .totals").innerText()).toBe(totals);
  expect(await embedded.locator("header").count()).toBe(0);
});

test("a bad address gets a message, in which its text stays text", async () => {
  const page = await open(`batch=${encodeURIComponent("<img src=x onerror=alert(1)>")}`);
  expect(await page.getByRole("alert").innerText()).toContain(
    'batch is "<img src=x onerror=alert(1)>"',
  );
  expect(await page.locator("img").count()).toBe(0);
  await page.goto(`${urlOf("lab.html")}#do=${"sync.".repeat(20_000)}`);
  await until(() => page.getByRole("alert").innerText()).toContain("the limit is 4,000");
  await press(page, "Step");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test.each([
  "do=append*900.offset-5&lesson=hash",
  "view=delivery&do=send*48",
  "view=cluster&brokers=5",
])("%s fits a phone", async (address) => {
  const page = await open(address, PHONE);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
});

test("it works by touch, and by the keyboard alone", async () => {
  const phone = await open("do=append*30", PHONE);
  await button(phone, "Pull the plug").tap();
  await addressIn(phone).toBe("do=append*30.plug");
  await button(phone, "Undo").tap();
  await settled(phone);
  await phone.locator("[data-cell]").first().tap();
  await until(() => phone.getByRole("dialog").innerText()).toContain("base offset");

  const page = await open();
  const tabTo = async (name) => {
    for (let presses = 0; presses < 80; presses++) {
      await page.keyboard.press("Tab");
      if ((await page.evaluate(() => document.activeElement.textContent)) === name)
        return page.keyboard.press("Enter");
    }
    throw new Error(`Tab never reaches ${name}`);
  };
  await tabTo("Expire");
  await addressIn(page).toBe("do=append*5000.expire");
  await tabTo("Show bytes");
  expect(await page.getByRole("dialog").count()).toBe(1);
  await tabTo("Next");
  await until(() => page.getByRole("dialog").innerText()).toContain("base offset");
  await page.keyboard.press("Escape");
  await until(() => page.evaluate(() => document.activeElement.textContent)).toBe("Show bytes");
});

test("it follows the system's theme, and its wish for less motion", async () => {
  const paper = (page) => page.locator(".panel svg rect").first().getAttribute("fill");
  const animations = async (page) => {
    await press(page, "Step");
    return page
      .locator(".changed")
      .first()
      .evaluate((mark) => getComputedStyle(mark).animationName);
  };
  const [lively, calm] = [
    await open(),
    await open("", { colorScheme: "dark", reducedMotion: "reduce" }),
  ];
  expect([await paper(lively), await paper(calm)]).toEqual(["#ffffff", "#101418"]);
  expect([await animations(lively), await animations(calm)]).toEqual(["flash", "none"]);
  await press(calm, "Find offset");
  expect(await calm.locator(".stepper").innerText()).toMatch(/step (\d) of \1/);
  await press(calm, "Light");
  expect(await paper(calm)).toBe("#ffffff");
});
