import { expect, test } from "vitest";
import { confirmTerm, limitsOfSync, queueArguments, whyNotOffered } from "./queue-types.ts";

test("streams came with RabbitMQ 3.9, and quorum queues with 3.8", () => {
  const versions = ["3.7.28", "3.8.35", "3.9.0", "3.10.8", "4.0.1", undefined];
  const having = (type) => versions.filter((each) => !whyNotOffered(type, "RabbitMQ", each));
  expect(having("stream")).toEqual(versions.slice(2, 5));
  expect(having("quorum")).toEqual(versions.slice(1, 5));
  expect(whyNotOffered("stream", "qpid", "9.1.0")).toMatch(/this is qpid 9.1.0.*RabbitMQ 3.9/);
});

test.for([
  ["3.9.29", undefined, /until a message is synced/],
  ["3.10.8", 1, /until a message is synced/],
  ["3.13.7", 1, /until a message under 4 KiB is synced/],
  ["4.0.0-rc.1", undefined, /wait for no sync/],
  ["4.2.5", undefined, /wait for no sync/],
])("the terms of each type on RabbitMQ %s", ([version, storage, term]) => {
  expect(confirmTerm("classic", version)).toMatch(term);
  expect(confirmTerm("quorum", version)).toMatch(/have synced/);
  expect(confirmTerm("stream", version)).toMatch(/wait for no sync/);
  expect(queueArguments("classic", version)).toEqual({
    "x-queue-type": "classic",
    "x-queue-version": storage,
  });
  expect(queueArguments("quorum", version)).toEqual({ "x-queue-type": "quorum" });
});

test("what confirms before it syncs gets no durable rate, and no workload that syncs", () => {
  const ruledOut = (...what) => Object.keys(limitsOfSync(...what));
  expect(ruledOut("classic", "3.10.8", "every-batch")).toEqual([]);
  expect(ruledOut("quorum", "4.2.5", "every-batch")).toEqual([]);
  expect(ruledOut("classic", "4.2.5", "never")).toEqual(["sync"]);
  expect(ruledOut("classic", "4.2.5", "every-batch")).toEqual(["sync", "workload"]);
  expect(ruledOut("stream", "3.10.8", "at-times")).toEqual(["sync", "workload"]);
});
