// The scenario's network delay, which loopback lacks. Clients and followers reach a broker only
// through its relay, which holds everything back for that long, each way.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

const HOST = "127.0.0.1";

/** Returns the port that leads to `targetPort`. The relay lasts as long as this process. */
export async function startRelay(targetPort: number, delayMs: number): Promise<number> {
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (caller) => {
    const target = connect({ host: HOST, port: targetPort, noDelay: true, allowHalfOpen: true });
    forward(caller, target, delayMs);
    forward(target, caller, delayMs);
  });
  await once(server.listen(0, HOST).unref(), "listening");
  return (server.address() as AddressInfo).port;
}

/** Timers of one length keep their order, so what a broker sent before its death still arrives. */
function forward(from: Socket, to: Socket, delayMs: number): void {
  const hangUp = () => setTimeout(() => to.destroySoon(), delayMs);
  from.on("data", (chunk) => setTimeout(() => to.writable && to.write(chunk), delayMs));
  from.on("end", hangUp).on("error", hangUp);
}
