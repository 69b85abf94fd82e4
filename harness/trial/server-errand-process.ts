// What the run itself asks of a user's server: what it is, or to remove what a failed trial left.
// It has a process of its own, which can be killed if the server never answers.

import { messageOf } from "../../engines/errors.ts";
import { findServer } from "./designs.ts";
import { REHEARSAL_ROUNDS } from "./phases.ts";
import { connectRequest } from "./server-testbed.ts";
import { serveTask } from "./supervised.ts";
import type { ErrandOutcome, ServerErrand } from "./trial-task.ts";

await serveTask(async (errand: ServerErrand): Promise<ErrandOutcome> => {
  try {
    const server = findServer(errand.design)!;
    if (errand.kind === "describe") {
      const description = await server.describe(errand.address, errand.conditions);
      return { status: "ok", description };
    }
    // Those of the rehearsal, and the one that is measured.
    for (let store = 0; store <= REHEARSAL_ROUNDS; store++) {
      await server.remove(errand.address, connectRequest(errand.task, store));
    }
    return { status: "ok" };
  } catch (error) {
    return { status: "failed", reason: messageOf(error), isFinding: false };
  }
});
