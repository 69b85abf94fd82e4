import { metadataV9 } from "@platformatic/kafka";
import { describeServer } from "../servers.fixture.ts";
import { Cluster } from "./cluster.ts";
import { useSmallJvms } from "./kafka.fixture.ts";
import { KAFKA } from "./kafka.ts";

useSmallJvms();

describeServer(KAFKA, {
  async namesIn(address) {
    const cluster = await Cluster.connect({ bootstrap: [address], timeoutMs: 60_000 });
    try {
      const { topics } = await metadataV9.api.async(
        await cluster.toController(),
        null,
        false,
        false,
      );
      return topics.map(({ name }) => name);
    } finally {
      cluster.close();
    }
  },
});
