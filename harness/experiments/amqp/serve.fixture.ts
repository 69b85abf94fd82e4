// A throwaway RabbitMQ to measure against, until Ctrl-C: npx jiti harness/experiments/amqp/serve.fixture.ts [DATA-DIR]

import { once } from "node:events";
import { interruptionSignal } from "../experiment.ts";
import { startRabbitMq } from "./rabbitmq.fixture.ts";

const interrupted = once(interruptionSignal(), "abort");
const broker = await startRabbitMq(process.argv[2]);
console.log(broker.url);
await interrupted;
await broker.stop();
