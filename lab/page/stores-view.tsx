// The four designs side by side, the operations that they all take, and the chart of their totals.

import { useEffect, useState } from "preact/hooks";
import { paletteOf } from "../../report/stores/drawing.ts";
import { layoutLegend, roomFor } from "../../report/stores/layout.ts";
import { drawLiveChart } from "../../report/stores/live-chart.ts";
import { formatBytes, formatCount, formatMilliseconds, formatWhole } from "../../results/format.ts";
import type { Totals } from "../model/metered-engine.ts";
import { addressOf, DESIGN_NAMES, DESIGNS, roomLeft, withOperation } from "../model/scene.ts";
import type { StoresFrame } from "../model/stores.ts";
import { Knobs, PictureCard, PlayButton, Undo } from "./controls.tsx";
import { useFrame, useLab, useTimeout, useWidth } from "./lab.ts";
import { StorePanel } from "./store-panel.tsx";

const TICK_MS = 250;
const CALLS_PER_TICK = [1, 5, 25, 100, 500];
const LOOKUP_STEP_MS = 900;
const STREAMS = { append: "appends", lookups: "random lookups", consume: "a consumer" } as const;
const BULK_RECORDS = 10_000;

/** In pixels. The style sheet takes the columns from here. */
const PANEL = { least: 280, gap: 12, padding: 26 };
const ENLARGED_SCALE = 1.35;

export function StoresView() {
  const { scene } = useLab();
  const [ref, width] = useWidth();
  return (
    <div ref={ref}>
      {width > 0 && <Stores width={width} isEnlarged={scene.enlarged !== null} />}
    </div>
  );
}

function Stores({ width, isEnlarged }: { width: number; isEnlarged: boolean }) {
  const { scene, isCalm } = useLab();
  const fitting = Math.floor((width + PANEL.gap) / (PANEL.least + PANEL.gap));
  const columns = isEnlarged ? (fitting >= 3 ? 3 : 1) : fitting >= 4 ? 4 : fitting >= 2 ? 2 : 1;
  const widths = DESIGNS.map((design) => {
    if (design !== scene.enlarged) return (width + PANEL.gap) / columns - PANEL.gap - PANEL.padding;
    return (width - PANEL.padding) / (columns > 1 ? ENLARGED_SCALE : 1);
  }).map(Math.floor);
  const { frame, isBusy } = useFrame<StoresFrame>(widths.map(roomFor));

  const stepCount = isBusy
    ? 0
    : Math.max(...frame!.stores.map(({ lookup }) => lookup?.steps.length ?? 0));
  const [lit, setLit] = useState({ steps: 0, isRunning: true });
  const operations = addressOf({ ...scene, enlarged: null, lesson: null });
  useEffect(() => setLit({ steps: isCalm ? Infinity : 1, isRunning: true }), [operations, isCalm]);
  const litSteps = Math.min(lit.steps, stepCount);
  const advance = () => setLit({ steps: litSteps + 1, isRunning: true });
  useTimeout(lit.isRunning && litSteps < stepCount ? advance : null, LOOKUP_STEP_MS, litSteps);
  const stepTo = (steps: number) => setLit({ steps: Math.max(1, steps), isRunning: false });

  return (
    <>
      <Operations frame={frame} isBusy={isBusy} />
      <Knobs />
      {stepCount > 0 && (
        <div class="group stepper">
          <b role="status">
            The lookup, step {litSteps} of {stepCount}
          </b>
          <button type="button" onClick={() => stepTo(litSteps - 1)}>
            Back
          </button>
          <button type="button" onClick={() => stepTo(litSteps + 1)}>
            Forward
          </button>
        </div>
      )}
      {frame === null && <p class="note">Starting the engines…</p>}
      {frame !== null && (
        <>
          <div class="panels" aria-busy={isBusy} style={{ "--columns": columns }}>
            {frame.stores.map((store, place) => (
              <StorePanel
                key={store.design}
                store={store}
                width={widths[place]!}
                litSteps={litSteps}
              />
            ))}
          </div>
          <div class="pair">
            <Chart frame={frame} />
            <Key frame={frame} />
          </div>
        </>
      )}
    </>
  );
}

function Operations({ frame, isBusy }: { frame: StoresFrame | null; isBusy: boolean }) {
  const { scene, perform, change, problem, complain } = useLab();
  const [isPlaying, setPlaying] = useState(false);
  const [stream, setStream] = useState<keyof typeof STREAMS>("append");
  const [speed, setSpeed] = useState(1);
  const [target, setTarget] = useState("");
  const batch = Number(scene.knobs.batch);
  const room = roomLeft(scene, stream);
  const call = (calls: number, gesture?: string) => {
    // With no room left, one more brings up the limit's message.
    const numbers = [Math.max(1, Math.min(room, calls * (stream === "append" ? batch : 1)))];
    if (room === 0) setPlaying(false);
    change((old) => withOperation(old, { name: stream, numbers }), { gesture });
  };
  const tick = () => call(CALLS_PER_TICK[speed]!, "play");
  useTimeout(isPlaying && !isBusy ? tick : null, TICK_MS, frame);
  useEffect(() => setPlaying(false), [scene.lesson?.id, scene.lesson?.step]);
  useEffect(() => {
    if (problem !== null) setPlaying(false);
  }, [problem]);
  const once =
    (...operation: Parameters<typeof perform>) =>
    () => {
      setPlaying(false);
      perform(...operation);
    };

  const { startOffset = 0, endOffset = 0 } = frame?.stores[0] ?? {};
  const middle = Math.floor(startOffset + 0.57 * (endOffset - startOffset));
  const lookUp = (by: "offset" | "time") => {
    const text =
      target.trim() || String(by === "time" ? middle * Number(scene.knobs.partitions) : middle);
    if (/^(\d+|\d{1,3}(,\d{3})+)$/.test(text)) once(by, Number(text.replaceAll(",", "")))();
    else
      complain(
        "Give the offset, or the time in milliseconds after the first record, as a whole number.",
      );
  };
  return (
    <div class="toolbar" role="group" aria-label="Operations">
      <div class="group">
        <PlayButton isPlaying={isPlaying} onChange={setPlaying} />
        <button
          type="button"
          title="One call of the stream"
          onClick={() => {
            setPlaying(false);
            call(1);
          }}
        >
          Step
        </button>
        <select
          aria-label="Stream"
          value={stream}
          onChange={({ currentTarget }) => setStream(currentTarget.value as typeof stream)}
        >
          {Object.entries(STREAMS).map(([name, label]) => (
            <option value={name}>{label}</option>
          ))}
        </select>
        <select
          aria-label="Speed"
          value={speed}
          onChange={({ currentTarget }) => setSpeed(Number(currentTarget.value))}
        >
          {CALLS_PER_TICK.map((calls, place) => (
            <option value={place}>{formatWhole((calls * 1000) / TICK_MS)} calls/s</option>
          ))}
        </select>
      </div>
      <div class="group">
        <button type="button" onClick={once("append", batch)}>
          Append a batch
        </button>
        <button
          type="button"
          aria-label="Append 10,000 records"
          onClick={once("append", BULK_RECORDS)}
        >
          +10,000
        </button>
      </div>
      <form
        class="group"
        onSubmit={(event) => {
          event.preventDefault();
          lookUp("offset");
        }}
      >
        <input
          aria-label="Offset, or milliseconds after the first record"
          inputMode="numeric"
          placeholder={String(middle)}
          value={target}
          onInput={({ currentTarget }) => setTarget(currentTarget.value)}
        />
        <button type="submit">Find offset</button>
        <button
          type="button"
          title="In milliseconds after the first record"
          onClick={() => lookUp("time")}
        >
          Find time (ms)
        </button>
      </form>
      <div class="group">
        <button type="button" title="Fetch the next 4 KiB" onClick={once("consume", 1)}>
          Consume
        </button>
        <button type="button" title="Delete the older half of the records" onClick={once("expire")}>
          Expire
        </button>
        <button
          type="button"
          title="Finish the work that was put off, and make every record durable"
          onClick={once("sync")}
        >
          Sync
        </button>
        <button
          type="button"
          title="Close and open the engines, and empty the page cache"
          onClick={once("cold")}
        >
          Empty caches
        </button>
      </div>
      <div class="group">
        <button type="button" class="danger" onClick={once("plug")}>
          Pull the plug
        </button>
        <button type="button" class="danger" onClick={once("flip")}>
          Flip a bit
        </button>
      </div>
      <Undo />
    </div>
  );
}

const METRICS = {
  bytesWritten: ["Bytes written", formatBytes],
  bytesRead: ["Bytes read", formatBytes],
  seeks: ["Seeks", formatCount],
  syncs: ["Syncs", formatCount],
  timeMs: ["Simulated time", formatMilliseconds],
} satisfies Partial<Record<keyof Totals, [string, (value: number) => string]>>;

function Chart({ frame: { history } }: { frame: StoresFrame }) {
  const { theme } = useLab();
  const [metric, setMetric] = useState<keyof typeof METRICS>("bytesWritten");
  const [title, formatY] = METRICS[metric];
  const series = DESIGNS.map((design, place) => ({
    name: DESIGN_NAMES[design],
    color: paletteOf(theme, design).color,
    points: history.map(({ calls, totals }): [number, number] => [calls, totals[place]![metric]]),
  }));
  const formatX = (calls: number) => `${formatCount(Math.round(calls))} calls`;
  const head = (
    <div class="group tabs" role="group" aria-label="What the chart shows">
      {Object.entries(METRICS).map(([name, [label]]) => (
        <button
          type="button"
          aria-pressed={name === metric}
          onClick={() => setMetric(name as typeof metric)}
        >
          {label}
        </button>
      ))}
    </div>
  );
  const palette = paletteOf(theme);
  const draw = (width: number) => drawLiveChart({ series, formatX, formatY }, width, 190, palette);
  return <PictureCard title={title} head={head} palette={palette} draw={draw} />;
}

function Key({ frame }: { frame: StoresFrame }) {
  const palette = paletteOf(useLab().theme);
  const shelves = frame.stores.flatMap((store) => store.shelves);
  return (
    <PictureCard
      title="How to read it"
      palette={palette}
      draw={(width) => layoutLegend(shelves, width, palette)}
    >
      <ul class="note">
        <li>
          Click a batch, a page or an index entry to see its bytes. Whatever has just changed
          flashes.
        </li>
        <li>
          Under a segment, the upper ticks are its index by offset, and the lower ones its index by
          time.
        </li>
        <li>Write amp., or amplification, is the bytes written for each byte of the records.</li>
        <li>
          In the head's path, time runs downwards. Writes have the design's colour, and reads are
          grey.
        </li>
        <li>
          The sizes are small so that you can see them, which makes rolls and checkpoints far more
          frequent than in a real store. So trust the bytes, and take times from{" "}
          <code>loglab run</code>.
        </li>
      </ul>
    </PictureCard>
  );
}
