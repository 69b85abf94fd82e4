/** The two ways to remember who has had what, as a workload's `delivery` names them. */
export const DELIVERIES = { queue: "a queue", offsets: "stored offsets" } as const;
export type Delivery = keyof typeof DELIVERIES;

export const [CLASSIC, STREAM] = ["rabbitmq-classic", "rabbitmq-stream"];
