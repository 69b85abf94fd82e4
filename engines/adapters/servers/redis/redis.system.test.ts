import { testNumberedPartition } from "../numbered-partition.fixture.ts";
import { describeServer } from "../servers.fixture.ts";
import { withConnection } from "./connection.ts";
import { REDIS } from "./redis.ts";

describeServer(REDIS, {
  namesIn: (address) => withConnection(address, 10_000, (redis) => redis.keys("*")),
  more: (shared) => testNumberedPartition(REDIS, shared),
});
