import type { ServerDefinition } from "./definition.ts";
import { KAFKA } from "./kafka/kafka.ts";

/** In the order that tables and charts show them. */
export const SERVERS: readonly ServerDefinition[] = [KAFKA];
