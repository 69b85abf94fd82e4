import { expect, test } from "vitest";
import { frameOf, PROFILES } from "./lab.fixture.ts";
import { LESSONS, sceneOfLesson } from "./lessons.ts";
import { judgeStep } from "./play.ts";
import { addressOf } from "./scene.ts";

/** What each step's explanation takes for granted. */
const ANSWERS = {
  order: ["Two or three times", "Several times as much, or more", "No, the same"],
  btree: ["About twice as much", "Much more"],
  hash: ["The hash index", "Dozens of times as large", "All of them"],
  lsm: ["The LSM tree", "Two or three times"],
  index: ["A few KiB", "Over ten times"],
  retention: ["Next to nothing", "Several times as much, or more"],
  queue: ["Only the log", "Both", "Several times as much, or more"],
  replicas: ["A few", "None", "All from before"],
};

test.each(LESSONS)("the runs of $title bear out its explanations", async ({ id, steps }) => {
  const verdicts = [];
  for (const place of steps.keys()) verdicts.push(await judgeStep(id, place + 1, PROFILES));
  expect(verdicts.map(({ right }, place) => steps[place].choices[right])).toEqual(ANSWERS[id]);
  for (const { text } of verdicts) expect(text).not.toMatch(/NaN|undefined|∞/);
});

const larger = (address) => {
  const given = new URLSearchParams(address.replaceAll("append*20000", "append*80000"));
  for (const [name, size] of Object.entries({ cache: "1MiB", segment: "256KiB", seed: "2" }))
    given.set(name, size);
  return given.toString();
};

test.each(["order", "hash", "lsm", "retention"])(
  "%s has the same answers with four times the data and the cache, and another seed",
  async (id) => {
    const answers = [];
    for (const [place, step] of LESSONS.find((lesson) => lesson.id === id).steps.entries()) {
      const result = await frameOf(
        larger(addressOf(sceneOfLesson({ id, step: place + 1, guess: 0 }))),
      );
      const control = step.control ? await frameOf(larger(step.control)) : result;
      answers.push(step.choices[step.judge(result, control).right]);
    }
    expect(answers).toEqual(ANSWERS[id]);
  },
);

test("a larger pool takes away what 100 partitions cost the B+tree", async () => {
  const written = async (knobs) =>
    (await frameOf(`${knobs}&do=append*20000.sync`)).stores[2].totals.bytesWritten;
  expect((await written("partitions=100&cache=4MiB")) / (await written("cache=4MiB"))).toBeLessThan(
    1.2,
  );
});
