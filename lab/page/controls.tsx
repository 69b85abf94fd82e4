// The parts that every view has: pictures that can be saved, knobs, undoing, and dialogs.

import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { savePng, saveSvg } from "../../report/page/save.ts";
import { type Drawing, inlineSvg, type Palette, svgFile } from "../../report/stores/drawing.ts";
import { parseBytes } from "../../workloads/quantity-text.ts";
import { KNOB_NAMES, type KnobName, KNOBS, type Scene, VALUE_BYTES } from "../model/scene.ts";
import { useLab, useMedia, useWidth } from "./lab.ts";

const CHOICE_NAMES: Record<string, string> = {
  hdd: "Hard disk",
  "sata-ssd": "SATA SSD",
  nvme: "NVMe SSD",
  cloud: "Cloud volume",
  never: "Never",
  batch: "Every batch",
  ordered: "In order",
  random: "Random",
  all: "All in sync",
  "sync 1000": "Every 1,000 records",
  "acks 1": "The leader",
};

/** These decide where replicas go, and which brokers there are. */
const LAYOUT_KNOBS: KnobName[] = ["brokers", "topicPartitions", "replicas"];

export function Knobs() {
  const { scene, change } = useLab();
  const isWide = useMedia("(min-width: 700px)");
  const isUsuallyOpen = isWide && !scene.isEmbedded && scene.lesson === null;
  const [isOpen, setOpen] = useState(isUsuallyOpen);
  useEffect(() => setOpen(isUsuallyOpen), [isUsuallyOpen]);
  const turn =
    (name: KnobName, value: string) =>
    (old: Scene): Scene => {
      const turned = { ...old, knobs: { ...old.knobs, [name]: value } };
      if (!LAYOUT_KNOBS.includes(name)) return turned;
      const script = old.script.filter(({ numbers }) => numbers[0]! < Number(turned.knobs.brokers));
      return { ...turned, script, placement: null };
    };
  return (
    <details
      class="knobs"
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>Knobs</summary>
      <div>
        {KNOB_NAMES.filter((name) => KNOBS[name].views.includes(scene.view)).map((name) => (
          <label key={name} class={scene.knobs[name] === KNOBS[name].usual ? "" : "turned"}>
            <span>{KNOBS[name].label}</span>
            <select
              value={scene.knobs[name]}
              onChange={({ currentTarget }) => change(turn(name, currentTarget.value))}
            >
              {KNOBS[name].choices.map((choice) => (
                <option value={choice}>
                  {CHOICE_NAMES[`${name} ${choice}`] ??
                    CHOICE_NAMES[choice] ??
                    choice.replace(/(?<=\d)(?=[A-Z])/, " ")}
                </option>
              ))}
            </select>
          </label>
        ))}
      </div>
      <p class="note">{idleKnobsOf(scene)}</p>
    </details>
  );
}

/** Says which turned knobs can have no effect. */
function idleKnobsOf({ view, knobs }: Scene): string {
  const batchBytes = Number(knobs.batch) * VALUE_BYTES;
  const notes = [
    view === "stores" &&
      parseBytes(knobs.interval) < batchBytes &&
      "A batch is larger than the index interval, so each gets an entry, and a smaller interval changes nothing.",
    view === "stores" && knobs.keys === "random" && "Only the two trees sort by key.",
    view === "cluster" &&
      knobs.acks === "1" &&
      knobs.minInSync !== "1" &&
      "The minimum in sync counts only when acks waits for all.",
  ];
  return notes.filter(Boolean).join(" ");
}

export function Undo() {
  const { scene, change, earlier, undo } = useLab();
  const reset = () => change((old) => ({ ...old, script: [], placement: null }));
  return (
    <div class="group">
      <button type="button" disabled={earlier.length === 0} onClick={undo}>
        Undo
      </button>
      <button
        type="button"
        disabled={scene.script.length === 0 && scene.placement === null}
        onClick={reset}
      >
        Reset
      </button>
    </div>
  );
}

export function PlayButton({
  isPlaying,
  onChange,
}: {
  isPlaying: boolean;
  onChange: (isPlaying: boolean) => void;
}) {
  return (
    <button type="button" class="primary play" onClick={() => onChange(!isPlaying)}>
      <svg viewBox="0 0 10 10" aria-hidden="true">
        <path d={isPlaying ? "M1 0h3v10H1zM6 0h3v10H6z" : "M1 0l9 5-9 5z"} />
      </svg>
      {isPlaying ? "Pause" : "Play"}
    </button>
  );
}

/** The markup is our own drawing code's, which escapes all text. */
export function Picture({
  svg,
  label,
  onCell,
}: {
  svg: string;
  label: string;
  onCell?: (number: number) => void;
}) {
  const onClick = ({ target }: MouseEvent) => {
    const cell = (target as Element).closest<SVGElement>("[data-cell]");
    if (cell !== null) onCell?.(Number(cell.dataset.cell));
  };
  return (
    <div
      class="picture"
      role="img"
      aria-label={label}
      onClick={onClick}
      dangerouslySetInnerHTML={{ __html: svg }}
    />
  );
}

export function SaveButtons({ title, svg }: { title: string; svg: () => string }) {
  const name = `loglab-${title.toLowerCase().replace(/\W+/g, "-")}`;
  return (
    <>
      <button
        type="button"
        class="quiet"
        aria-label={`Save ${title} as SVG`}
        onClick={() => saveSvg(name, svg())}
      >
        SVG
      </button>
      <button
        type="button"
        class="quiet"
        aria-label={`Save ${title} as PNG`}
        onClick={() => void savePng(name, svg())}
      >
        PNG
      </button>
    </>
  );
}

interface CardProps {
  title: string;
  palette: Palette;
  draw: (width: number) => Drawing;
  /** In place of the title. */
  head?: ComponentChildren;
  children?: ComponentChildren;
}

export function PictureCard({ title, palette, draw, head, children }: CardProps) {
  const [ref, width] = useWidth();
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        {head ?? <h2>{title}</h2>}
        <SaveButtons title={title} svg={() => svgFile(draw(width), title, palette)} />
      </div>
      <div ref={ref}>{width > 0 && <Picture svg={inlineSvg(draw(width))} label={title} />}</div>
      {children}
    </section>
  );
}

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => ref.current!.showModal(), []);
  return (
    <dialog ref={ref} aria-label={title} onClose={onClose}>
      <div class="card-head">
        <h2>{title}</h2>
        <button type="button" onClick={() => ref.current!.close()}>
          Close
        </button>
      </div>
      {children}
    </dialog>
  );
}
