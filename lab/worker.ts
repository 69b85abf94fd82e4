// The lab's worker: it runs the engines, so that the page stays responsive, and sends it frames.

import { messageOf } from "../engines/errors.ts";
import type { Field } from "../engines/inspect/fields.ts";
import type { Room, Unit } from "../engines/inspect/layout.ts";
import type { Frame, Verdict } from "./model/lessons.ts";
import { judgeStep, play } from "./model/play.ts";
import { DESIGNS, type Design, type Scene } from "./model/scene.ts";
import { type Profiles, Stores } from "./model/stores.ts";

/** The build puts the devices' profiles here. */
declare const PROFILES: Profiles;

interface ShowRequest {
  kind: "show";
  scene: Scene;
  /** By design. */
  rooms: Room[];
  /** Spreads what is new over a few seconds, so that it can be watched. */
  isPaced: boolean;
}

export type Question =
  | ShowRequest
  | { kind: "fields"; design: Design; unit: Unit }
  | { kind: "judge"; lesson: string; step: number };

type Request = Question & { id: number };

export type Answer = { id: number } & (
  | { frame: Frame; isLast: boolean }
  | { fields: Field[] | null }
  | { verdict: Verdict }
  | { error: string }
);

/** Work between two looks for a newer request, and the time of a paced frame. */
const SLICE_MS = 120;
/** Drawing takes time from the engines, so a long run shows its progress only this often. */
const PROGRESS_MS = 1000;
const PACED_FRAMES = 20;

let stores: Stores | null = null;
let latestShowId = 0;
let queue = Promise.resolve();

self.onmessage = ({ data: request }: MessageEvent<Request>) => {
  if (request.kind === "show") latestShowId = request.id;
  queue = queue
    .then(() => serve(request))
    .catch((error: unknown) => {
      stores = null;
      send({ id: request.id, error: messageOf(error) });
    });
};

function send(answer: Answer): void {
  self.postMessage(answer);
}

async function serve(request: Request): Promise<void> {
  const { id } = request;
  if (request.kind === "fields") {
    const store = stores?.stores[DESIGNS.indexOf(request.design)];
    return send({ id, fields: store?.fieldsOf(request.unit) ?? null });
  }
  if (request.kind === "judge") {
    return send({ id, verdict: await judgeStep(request.lesson, request.step, PROFILES) });
  }
  if (id !== latestShowId) return;
  if (request.scene.view === "stores") return showStores(id, request);
  send({ id, frame: await play(request.scene, PROFILES), isLast: true });
}

async function showStores(id: number, { scene, rooms, isPaced }: ShowRequest): Promise<void> {
  if (!stores?.follow(scene)) {
    stores = await Stores.create(scene.knobs, PROFILES);
    stores.follow(scene);
  }
  const callsPerFrame = isPaced ? Math.ceil(stores.callsLeft / PACED_FRAMES) : Infinity;
  for (let shownAt = performance.now(); id === latestShowId; ) {
    const endsAt = performance.now() + SLICE_MS;
    for (let calls = 0; calls < callsPerFrame && performance.now() < endsAt; calls++) {
      if (!(await stores.step())) break;
    }
    const isLast = stores.callsLeft === 0;
    if (isLast || isPaced || performance.now() - shownAt > PROGRESS_MS) {
      send({ id, frame: stores.frame(rooms), isLast });
      shownAt = performance.now();
    }
    if (isLast) return;
    await new Promise((resume) => setTimeout(resume, isPaced ? endsAt - performance.now() : 0));
  }
}
