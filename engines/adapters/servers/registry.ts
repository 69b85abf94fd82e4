import { ACTIVEMQ } from "./activemq/activemq.ts";
import type { ServerDefinition } from "./definition.ts";
import { KAFKA } from "./kafka/kafka.ts";
import { RABBITMQ } from "./rabbitmq/rabbitmq.ts";
import { MYSQL } from "./mysql/mysql.ts";
import { REDIS } from "./redis/redis.ts";

/** In the order that tables and charts show them. */
export const SERVERS: readonly ServerDefinition[] = [KAFKA, MYSQL, REDIS, ACTIVEMQ, RABBITMQ];
