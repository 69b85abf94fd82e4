import { EXIT } from "../exit-codes.ts";
import { defineCommand, json } from "./flags.ts";

export const setup = defineCommand({
  usage: "setup <names..>",
  summary: "Ready real systems, such as Kafka, or say what to install",
  flags: (command) =>
    command
      .positional("names", {
        type: "string",
        array: true,
        demandOption: true,
        describe: "kafka, kafka-log, mysql, redis, activemq or rabbitmq",
      })
      .options({ json }),
  examples: [["loglab setup kafka redis", "Fetch Kafka's jars with Maven, and look for Redis"]],
  async run(flags) {
    const { describeReadiness, setUp } = await import("../../experiments/setup.ts");
    const systems = await setUp(flags.names, (name) => console.error(`Setting up ${name}…`));
    const lines = systems.map((system) => `${system.name}: ${describeReadiness(system)}`);
    console.log(flags.json ? JSON.stringify(systems, null, 2) : lines.join("\n"));
    return systems.every(({ isReady }) => isReady) ? EXIT.done : EXIT.couldNotFinish;
  },
});
