import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../workloads/input-error.ts";
import { stepOf } from "./lessons.ts";
import { addressOf, parseAddress, withOperation } from "./scene.ts";

test.each([
  "",
  "do=",
  "device=nvme&batch=100&keys=random&do=append*5000.sync.offset-57.time-3&enlarge=btree&embed=1",
  "view=delivery&do=send*4.take-0.rewind-2&lesson=queue&step=2&guess=0",
  "view=cluster&topicPartitions=3&acks=all&place=01.2.201&do=kill-1-500.cut-1-600.restart-1-900&at=700",
])("the address %j gives a scene that gives it back", (address) => {
  expect(addressOf(parseAddress(address))).toBe(address);
});

test("an address that a mail program has escaped is the same scene", () => {
  expect(parseAddress("do=append%2A50%2Esync&")).toEqual(parseAddress("do=append*50.sync"));
});

test.each([
  ["colour=red", 'the setting "colour"'],
  ["constructor=1", 'the setting "constructor"'],
  ["batch=7", 'batch is "7", but must be one of: 1, 10, 100, 1000'],
  ["batch=1&batch=10", "sets batch twice"],
  ["do=jump", '"jump" is no operation of this view'],
  ["do=toString", '"toString" is no operation'],
  ["view=cluster&do=append*5", "is no operation of this view"],
  ["do=append", "must have the form append*1"],
  ["do=append-5", "must have the form append*1"],
  ["do=append*1e9", "must have the form"],
  ["do=append*200001", "from 0 to 200,000"],
  ["do=append*150000.sync.append*150000", "can hold 200,000 records"],
  [`do=${"sync.".repeat(300)}sync`, "can hold 300 operations"],
  [`do=${"x".repeat(4000)}`, "has 4,003 characters, and the limit is 4,000"],
  ["place=012", "Only the cluster"],
  ["view=cluster&place=00.1.2.0.1.2", "place must name different brokers"],
  ["view=cluster&place=0.1", "for each of the 6 partitions"],
  ["view=cluster&place=0.1.2.0.1.x", "place must name"],
  ["view=cluster&do=kill-3-0", "The brokers are 0 to 2"],
  ["view=cluster&do=restart-0-10", "broker 0 is already running"],
  ["view=cluster&do=kill-0-10.kill-1-5", "in order of time"],
  ["lesson=art", 'lesson is "art"'],
  ["lesson=hash&step=0", "has steps 1 to 3"],
  ["lesson=hash&guess=2", "a guess from 0 to 1"],
])("%s is refused", (address, message) => {
  expect(() => stepOf(parseAddress(address).lesson)).toThrow(message);
});

test("any address gives a scene that stays the same, or a message", () => {
  const pieces =
    "view= cluster delivery do= place= at= & . * - 0 1 2 60 append kill sync take % é".split(" ");
  const addresses = fc.array(fc.constantFrom(...pieces)).map((chosen) => chosen.join(""));
  const outcomeOf = (address) => {
    try {
      const scene = parseAddress(address);
      return JSON.stringify(parseAddress(addressOf(scene))) === JSON.stringify(scene);
    } catch (error) {
      return error instanceof InputError;
    }
  };
  fc.assert(
    fc.property(addresses, (address) => {
      expect(outcomeOf(address)).toBe(true);
    }),
    { numRuns: 2000 },
  );
});

test("a stream keeps the address short, and lookups stay apart", () => {
  const operations = [
    ["append", 10],
    ["append", 20],
    ["offset", 1],
    ["offset", 2],
  ];
  const scene = operations.reduce(
    (last, [name, number]) => withOperation(last, { name, numbers: [number] }),
    parseAddress("do=append*5"),
  );
  expect(addressOf(scene)).toBe("do=append*35.offset-1.offset-2");
});
