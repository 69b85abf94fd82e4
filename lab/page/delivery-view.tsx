// A log beside a queue, with the same groups.

import { drawDelivery } from "../../report/stores/delivery.ts";
import { paletteOf } from "../../report/stores/drawing.ts";
import type { DeliveryFrame } from "../model/delivery.ts";
import { GROUPS, TAKEN_AT_ONCE } from "../model/scene.ts";
import { PictureCard, Undo } from "./controls.tsx";
import { useFrame, useLab } from "./lab.ts";

const KINDS = {
  offsets: {
    title: "Log",
    look: "segmented-log",
    idea: "It keeps one offset for each group. Messages stay until retention removes them.",
  },
  queue: {
    title: "Queue",
    look: "rabbitmq",
    idea: "It keeps an entry for each message and group. A message goes when every group has acknowledged it.",
  },
};

export function DeliveryView() {
  const { perform, theme } = useLab();
  const { frame, isBusy } = useFrame<DeliveryFrame>();
  const hasJoined = (name: string) =>
    frame?.brokers[0]!.groups.some((group) => group.name === name) ?? true;
  return (
    <>
      <div class="toolbar" role="group" aria-label="Operations">
        <button type="button" class="primary" onClick={() => perform("send", TAKEN_AT_ONCE)}>
          Send {TAKEN_AT_ONCE} messages
        </button>
        {GROUPS.map((name, number) => (
          <div class="group">
            {hasJoined(name) && (
              <button key="take" type="button" onClick={() => perform("take", number)}>
                {name} takes {TAKEN_AT_ONCE}
              </button>
            )}
            <button key="rewind" type="button" onClick={() => perform("rewind", number)}>
              {name} {hasJoined(name) ? "rewinds" : "joins"}
            </button>
          </div>
        ))}
        <Undo />
      </div>
      <div class="pair even" aria-busy={isBusy}>
        {frame?.brokers.map((broker) => {
          const { title, look, idea } = KINDS[broker.kind];
          const palette = paletteOf(theme, look);
          return (
            <PictureCard
              title={title}
              palette={palette}
              draw={(width) => drawDelivery(broker, width, palette)}
            >
              <p class="note">{idea}</p>
            </PictureCard>
          );
        })}
      </div>
    </>
  );
}
