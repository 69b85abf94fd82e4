import type { ServerDefinition } from "./definition.ts";

/** In the order that tables and charts show them. */
export const SERVERS: readonly ServerDefinition[] = [];
