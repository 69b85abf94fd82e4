// The cluster: its replicas at a moment, what happens to its brokers, and what that loses.

import { useState } from "preact/hooks";
import { paletteOf } from "../../report/stores/drawing.ts";
import { drawCourse, drawReplicas } from "../../report/stores/replicas.ts";
import { formatWhole } from "../../results/format.ts";
import type { ClusterFrame } from "../model/cluster.ts";
import { CLUSTER_MS, type Operation, SNAPSHOT_MS } from "../model/scene.ts";
import { Knobs, PictureCard, PlayButton, Undo } from "./controls.tsx";
import { useFrame, useLab, useTimeout } from "./lab.ts";

const SPEEDS = [0.25, 0.5, 1, 2];

const seconds = (ms: number) => `${(ms / 1000).toFixed(2)} s`;

export function ClusterView() {
  const { scene, change, theme } = useLab();
  const { frame, isBusy } = useFrame<ClusterFrame>();
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(0.5);
  const { atMs } = scene;
  const moveTo = (ms: number) =>
    change((old) => ({ ...old, atMs: Math.min(CLUSTER_MS, ms) }), { gesture: "time" });
  const isRunning = isPlaying && atMs < CLUSTER_MS;
  useTimeout(isRunning ? () => moveTo(atMs + SNAPSHOT_MS) : null, SNAPSHOT_MS / speed, atMs);
  const play = (isOn: boolean) => {
    if (isOn && atMs === CLUSTER_MS) moveTo(0);
    setPlaying(isOn);
  };
  const palette = paletteOf(theme);
  return (
    <>
      <div class="toolbar" role="group" aria-label="Time">
        <div class="group">
          <PlayButton isPlaying={isRunning} onChange={play} />
          <button
            type="button"
            onClick={() => {
              setPlaying(false);
              moveTo(atMs + SNAPSHOT_MS);
            }}
          >
            Step
          </button>
          <select
            aria-label="Speed"
            value={speed}
            onChange={({ currentTarget }) => setSpeed(Number(currentTarget.value))}
          >
            {SPEEDS.map((each) => (
              <option value={each}>{each}× speed</option>
            ))}
          </select>
        </div>
        <label class="moment">
          <input
            type="range"
            aria-label="Moment"
            max={CLUSTER_MS}
            step={SNAPSHOT_MS}
            value={atMs}
            onInput={({ currentTarget }) => moveTo(Number(currentTarget.value))}
          />
          {seconds(atMs)}
        </label>
        <Undo />
      </div>
      <Knobs />
      {frame !== null && (
        <div class="pair even" aria-busy={isBusy}>
          <Brokers frame={frame} />
          <PictureCard
            title="What happens"
            palette={palette}
            draw={(width) =>
              drawCourse(
                frame.snapshots,
                frame.history.health,
                { atMs, endMs: CLUSTER_MS },
                width,
                palette,
              )
            }
          >
            <p class={frame.lost > 0 ? "outcome loss" : "outcome"} role="status">
              By the end, {formatWhole(frame.lost)} of {formatWhole(frame.acknowledged)}{" "}
              acknowledged records are lost.
              {frame.unanswered > 0 && ` Another ${formatWhole(frame.unanswered)} got no answer.`}
            </p>
            <ol class="history">
              {frame.history.events.map((event) => (
                <li class={event.atMs > atMs ? "ahead" : ""}>
                  <b>{seconds(event.atMs)}</b> {event.text}
                </li>
              ))}
            </ol>
            <p class="note">
              A message takes 20 ms to cross the network, and a death is noticed after 1 s.
            </p>
          </PictureCard>
        </div>
      )}
    </>
  );
}

function Brokers({ frame: { placement, snapshots } }: { frame: ClusterFrame }) {
  const { scene, change, theme } = useLab();
  const now = snapshots.findLast(({ atMs }) => atMs <= scene.atMs)!;
  const mostRecords = Math.max(
    1,
    ...snapshots.flatMap(({ partitions }) => partitions.flatMap((one) => one.endOffsets)),
  );
  const palette = paletteOf(theme);
  const atMs = Math.min(scene.atMs, CLUSTER_MS - SNAPSHOT_MS);
  const eventsUpToNow = (broker: number) =>
    scene.script.filter(({ numbers }) => numbers[0] === broker && numbers[1]! <= atMs);
  // The broker's later events may no longer make sense, so they go.
  const happen = (name: Operation["name"], broker: number) => {
    const others = scene.script.filter(({ numbers }) => numbers[0] !== broker);
    const script = [...others, ...eventsUpToNow(broker), { name, numbers: [broker, atMs] }];
    change((old) => ({
      ...old,
      script: script.sort((left, right) => left.numbers[1]! - right.numbers[1]!),
    }));
  };
  const brokers = now.isUp.map((_, broker) => broker);
  const place = (partition: number, ids: number[]) =>
    change((old) => ({ ...old, placement: placement.with(partition, ids) }));
  return (
    <PictureCard
      title={`Replicas at ${seconds(scene.atMs)}`}
      palette={palette}
      draw={(width) => drawReplicas(now, placement, mostRecords, width, palette)}
    >
      <div class="per-broker" style={{ "--columns": brokers.length }}>
        {brokers.map((broker) => {
          const last = eventsUpToNow(broker).at(-1)?.name ?? "restart";
          const isDown = last !== "restart";
          return (
            <div>
              <button
                type="button"
                class={isDown ? "" : "danger"}
                onClick={() => happen(isDown ? "restart" : "kill", broker)}
              >
                {isDown ? "Restart" : "Kill"} {broker}
              </button>
              <button
                type="button"
                class="danger"
                aria-label={`Cut the power of broker ${broker}`}
                disabled={last === "cut"}
                onClick={() => happen("cut", broker)}
              >
                Unplug
              </button>
            </div>
          );
        })}
      </div>
      <h3>Where the replicas begin</h3>
      <p class="note">
        Click to add a follower, again to make it the leader, and again to remove it.
      </p>
      <div class="per-broker" style={{ "--columns": brokers.length }}>
        {placement.flatMap((ids, partition) =>
          brokers.map((broker) => {
            const others = ids.filter((id) => id !== broker);
            const role = ids[0] === broker ? "leader" : ids.includes(broker) ? "follower" : "none";
            const next = { none: [...ids, broker], follower: [broker, ...others], leader: others }[
              role
            ];
            return (
              <button
                type="button"
                class={`role-${role}`}
                aria-label={`Partition ${partition} on broker ${broker}: ${role}`}
                disabled={next.length === 0}
                onClick={() => place(partition, next)}
              >
                {role === "none" ? "+" : `P${partition} ${role}`}
              </button>
            );
          }),
        )}
      </div>
    </PictureCard>
  );
}
