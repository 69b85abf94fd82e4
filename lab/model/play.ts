// Scenes from start to end, with nobody watching.

import { playCluster } from "./cluster.ts";
import { playDelivery } from "./delivery.ts";
import { type Frame, sceneOfLesson, stepOf, type Verdict } from "./lessons.ts";
import { DESIGNS, parseAddress, type Scene } from "./scene.ts";
import { playStores, type Profiles } from "./stores.ts";

const ANY_ROOM = { partsInRow: 3, cellsInRow: 60 };

export async function play(scene: Scene, profiles: Profiles): Promise<Frame> {
  if (scene.view === "delivery") return playDelivery(scene);
  if (scene.view === "cluster") return playCluster(scene, profiles);
  return (await playStores(scene, profiles)).frame(DESIGNS.map(() => ANY_ROOM));
}

/** On the step's own scene, whatever the reader has done to it since. */
export async function judgeStep(id: string, number: number, profiles: Profiles): Promise<Verdict> {
  const place = { id, step: number, guess: 0 };
  const { step } = stepOf(place);
  const result = await play(sceneOfLesson(place), profiles);
  const control = step.control ? await play(parseAddress(step.control), profiles) : result;
  return step.judge(result, control);
}
