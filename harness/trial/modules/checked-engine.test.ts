import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { withOperationHook } from "../engine-factory.ts";
import { checkedEngine } from "./checked-engine.ts";

const ForeignPromise = runInNewContext("Promise");

function engineThatAnswers(wrap, changes = {}) {
  const partition = {
    startOffset: 0,
    endOffset: 0,
    append(records) {
      this.endOffset += records.length;
      return wrap(this.endOffset - records.length);
    },
    read: () => wrap([]),
    offsetForTime: () => wrap(null),
    deleteBefore: () => wrap(undefined),
    ...changes,
  };
  const done = () => wrap(undefined);
  return Object.freeze({ partition: () => wrap(partition), sync: done, close: done });
}

test("a synchronous engine stays so", () => {
  const engine = checkedEngine(
    engineThatAnswers((answer) => answer),
    "e.ts",
  );
  const partition = engine.partition("a", 0);
  expect([partition.append([1, 2]), partition.append([3]), partition.endOffset]).toEqual([0, 2, 3]);
  expect(engine.partition("a", 0)).toBe(partition);
  expect(engine.sync()).toBeUndefined();
  expect(engine).not.toHaveProperty("maintain");
});

test("the calls for batches come as a pair, and are passed on like the others", () => {
  const wrap = (answer) => ForeignPromise.resolve(answer);
  const partitionWith = (calls) =>
    checkedEngine(
      engineThatAnswers((answer) => answer, calls),
      "e.ts",
    ).partition("a", 0);
  const both = partitionWith({ appendEncoded: () => wrap(0), fetch: () => wrap(null) });
  expect(both.appendEncoded()).toBeInstanceOf(Promise);
  expect(both.fetch(0, 1)).toBeInstanceOf(Promise);
  expect(() => partitionWith({ appendEncoded() {} })).toThrow("lacks the method fetch");
  expect(partitionWith({ fetch() {} })).not.toHaveProperty("fetch");
});

test("every foreign promise becomes a native one", async () => {
  const engine = checkedEngine(
    engineThatAnswers((answer) => ForeignPromise.resolve(answer)),
    "e.ts",
  );
  expect(engine.partition("a", 0)).toBeInstanceOf(Promise);
  const partition = await engine.partition("a", 0);
  for (const offset of [0, 1]) {
    const answers = [partition.append([1]), partition.read(0), partition.offsetForTime(0)];
    answers.push(partition.deleteBefore(0), engine.sync(), engine.close());
    const promises = answers.filter((answer) => answer instanceof Promise);
    expect(promises).toHaveLength(6);
    expect((await Promise.all(promises)).slice(0, 3)).toEqual([offset, [], null]);
  }
});

test("a foreign promise is converted even if earlier answers were plain", async () => {
  let wrap = (answer) => answer;
  const engine = checkedEngine(
    engineThatAnswers((answer) => wrap(answer)),
    "e.ts",
  );
  const partition = engine.partition("a", 0);
  const calls = [
    () => engine.sync(),
    () => partition.deleteBefore(0),
    () => partition.append([1]),
    () => partition.read(0),
    () => partition.offsetForTime(0),
  ];
  expect(calls.map((call) => call())).toEqual([undefined, undefined, 0, [], null]);
  wrap = () => ForeignPromise.reject({ code: "IO" });
  for (const call of calls) {
    const answer = call();
    expect(answer).toBeInstanceOf(Promise);
    await expect(answer).rejects.toEqual({ code: "IO" });
  }
});

test("what an engine or partition lacks is named", () => {
  const whole = engineThatAnswers((answer) => answer);
  const partitionWith = (changes) =>
    checkedEngine(
      engineThatAnswers((answer) => answer, changes),
      "e.ts",
    ).partition("a", 0);
  expect(() => checkedEngine(undefined, "e.ts")).toThrow(/^e\.ts: the engine.* is undefined/);
  expect(() => checkedEngine({ sync() {} }, "e.ts")).toThrow("lacks the methods partition, close.");
  expect(() => checkedEngine({ ...whole, maintain: 1 }, "e.ts")).toThrow("the method maintain.");
  expect(() => partitionWith({ read: null })).toThrow(/the partition.*lacks the method read\./);
  expect(() => partitionWith({ endOffset: 0n })).toThrow("lacks the number endOffset.");
});

test("maxInFlight is passed on, through a hook too, and must be a count", () => {
  const open = (maxInFlight) =>
    checkedEngine({ ...engineThatAnswers(String), maxInFlight }, "e.ts");
  expect(withOperationHook(open(16), () => {}).maxInFlight).toBe(16);
  expect(open(Infinity).maxInFlight).toBe(Infinity);
  for (const wrong of [0, 1.5, Number.NaN, "8"]) {
    expect(() => open(wrong)).toThrow(/has a maxInFlight of .+, not a whole number of 1 or more/);
  }
});
