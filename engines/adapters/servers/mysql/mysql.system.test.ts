import { expect, test } from "vitest";
import { testNumberedPartition } from "../numbered-partition.fixture.ts";
import { countSynced, describeServer } from "../servers.fixture.ts";
import { MYSQL } from "./mysql.ts";
import { withSession } from "./session.ts";

const query = (address, sql) => withSession(address, 10_000, (session) => session.query(sql));

describeServer(MYSQL, {
  namesIn: async (address) => (await query(address, "SHOW TABLES")).flat(),
  more(shared) {
    testNumberedPartition(MYSQL, shared);

    test("syncs on request where commits do not, and a user's server is then no place for syncs", async () => {
      const { server, dir } = shared;
      await query(server.address, "SET GLOBAL innodb_flush_log_at_trx_commit = 2");
      const engine = await MYSQL.connect(server.address, shared.request({ sync: "at-times" }));
      const partition = await engine.partition("topic0", 0);
      const append = () => partition.append([{ timestamp: 1, value: Buffer.alloc(100) }]);
      expect(await countSynced(server, dir, append)).toBeLessThan(20);
      expect(await countSynced(server, dir, () => append().then(() => engine.sync()))).toBe(20);
      await engine.close();

      const { limits } = await MYSQL.describe(server.address, { sync: "every-batch" });
      expect(limits.workload).toContain("innodb_flush_log_at_trx_commit=2");
    });
  },
});
