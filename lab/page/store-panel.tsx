// One design: its layout, the disk under it, its totals, and what came of the last operation.

import { useEffect, useState } from "preact/hooks";
import type { EngineEvent } from "../../engines/contract.ts";
import type { Field } from "../../engines/inspect/fields.ts";
import type { Cell, Unit } from "../../engines/inspect/layout.ts";
import { drawDisk } from "../../report/stores/disk.ts";
import { inlineSvg, paletteOf, paragraphs, stacked, svgFile } from "../../report/stores/drawing.ts";
import {
  answerText,
  type Explanation,
  fileName,
  readsText,
} from "../../report/stores/explanation.ts";
import { drawLayout, layoutLegend, stepList } from "../../report/stores/layout.ts";
import { drawSlide } from "../../report/stores/slide.ts";
import { formatBytes, formatMilliseconds, formatRatio, formatWhole } from "../../results/format.ts";
import { EVENT_METRICS } from "../../results/metrics.ts";
import type { StoreFrame } from "../model/live-store.ts";
import { type Design, DESIGN_NAMES } from "../model/scene.ts";
import { Dialog, Picture, SaveButtons } from "./controls.tsx";
import { ask, useLab } from "./lab.ts";

const IDEAS: Record<Design, string> = {
  "segmented-log": "Kafka's design: append, and index now and then",
  "hash-index": "Append, and index each record in memory",
  btree: "Log each change, and keep sorted pages",
  lsm: "Sort in memory, write tables, merge them",
};

const SHOWN_BYTES = 16;

export function StorePanel({
  store,
  width,
  litSteps,
}: {
  store: StoreFrame;
  width: number;
  litSteps: number;
}) {
  const { scene, change, theme } = useLab();
  const { design, shelves, totals, writeAmplification, events, news, outcome, lookup } = store;
  const [opened, setOpened] = useState<{ cells: Cell[]; number: number } | null>(null);
  const name = DESIGN_NAMES[design];
  const palette = paletteOf(theme, design);
  const layout = drawLayout(shelves, width, palette, litSteps);
  const disk = drawDisk(store.disk, width, palette, scene.knobs.device === "hdd");
  const isEnlarged = scene.enlarged === design;
  const open = (number: number) => setOpened({ cells: layout.cells, number });
  const summary = shelves.map(({ title, note }) => `${title}: ${note}`).join("; ");
  const figures = {
    Written: formatBytes(totals.bytesWritten),
    "Write amp.": writeAmplification === null ? "–" : formatRatio(writeAmplification),
    Read: formatBytes(totals.bytesRead),
    Seeks: formatWhole(totals.seeks),
    Syncs: formatWhole(totals.syncs),
    "Sim. time": formatMilliseconds(totals.timeMs),
  };
  const whole = () =>
    stacked([
      paragraphs(
        [
          Object.entries(figures)
            .map((figure) => figure.join(" "))
            .join(" · "),
          ...(outcome ? [outcome.text] : []),
        ],
        width,
        palette,
      ),
      layout,
      layoutLegend(shelves, width, palette),
      stepList(lookup?.steps.slice(0, litSteps) ?? [], width, palette),
      disk,
    ]);
  return (
    <section
      class={isEnlarged ? "card panel enlarged" : "card panel"}
      aria-label={name}
      style={{ "--design": palette.color }}
    >
      <div>
        <div class="card-head">
          <h2>{name}</h2>
          <button
            type="button"
            class="quiet enlarge"
            onClick={() => change((old) => ({ ...old, enlarged: isEnlarged ? null : design }))}
          >
            {isEnlarged ? "Shrink" : "Enlarge"}
          </button>
        </div>
        <p class="note">{IDEAS[design]}</p>
      </div>
      <dl class="totals">
        {Object.entries(figures).map(([label, value]) => (
          <div>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div>
        {outcome && (
          <p class={outcome.isLoss ? "outcome loss" : "outcome"} role="status">
            {outcome.text}
          </p>
        )}
      </div>
      <div class="layout">
        <Picture svg={inlineSvg(layout)} label={`${name}. ${summary}`} onCell={open} />
      </div>
      <div>{lookup && <Steps lookup={lookup} litSteps={litSteps} />}</div>
      <Picture svg={inlineSvg(disk)} label={`The page cache and the disk under the ${name}`} />
      <div class="panel-foot">
        <ul class="events">
          {(Object.entries(events) as [EngineEvent, number][]).map(([event, count]) => (
            <li key={`${event} ${count}`} class={news.includes(event) ? "new" : ""}>
              {formatWhole(count)} {count === 1 ? event : EVENT_METRICS[event]}
            </li>
          ))}
        </ul>
        <div class="group">
          <button
            type="button"
            class="quiet"
            disabled={layout.cells.length === 0}
            onClick={() => open(0)}
          >
            Show bytes
          </button>
          <SaveButtons title={name} svg={() => svgFile(whole(), name, palette)} />
        </div>
      </div>
      {opened && (
        <Bytes
          design={design}
          {...opened}
          onMove={(number) => setOpened({ ...opened, number })}
          onClose={() => setOpened(null)}
        />
      )}
    </section>
  );
}

function Steps({ lookup, litSteps }: { lookup: Explanation; litSteps: number }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <ol class="steps">
        {lookup.steps.map(({ title, outcome }, place) => (
          <li class={place < litSteps ? "" : "ahead"}>
            <b>{title}.</b> {outcome}.
          </li>
        ))}
      </ol>
      <p class="outcome">
        {answerText(lookup).replace(/, with timestamp.*/, "")}: {readsText(lookup.reads)}.{" "}
        <button type="button" class="quiet" onClick={() => setOpen(true)}>
          As a slide
        </button>
      </p>
      {isOpen && (
        <Dialog title="The lookup, entry by entry" onClose={() => setOpen(false)}>
          <Picture svg={drawSlide(lookup)} label="The steps of the lookup" />
          <SaveButtons title="lookup" svg={() => drawSlide(lookup)} />
        </Dialog>
      )}
    </>
  );
}

interface BytesProps {
  design: Design;
  cells: Cell[];
  number: number;
  onMove: (number: number) => void;
  onClose: () => void;
}

function Bytes({ design, cells, number, onMove, onClose }: BytesProps) {
  const { name, place } = cells[number]!;
  const [fields, setFields] = useState<Field[] | null>([]);
  useEffect(
    () =>
      ask({ kind: "fields", design, unit: place as Unit }, (answer) =>
        setFields("fields" in answer ? answer.fields : null),
      ),
    [design, place],
  );
  const move = (by: number) => onMove((number + by + cells.length) % cells.length);
  return (
    <Dialog title={name.replace(/, and \d+ more$/, "")} onClose={onClose}>
      <div class="card-head">
        <p class="note">
          {formatWhole(place.sizeBytes)} bytes at byte {formatWhole(place.position)} of{" "}
          {fileName(place.file)}
        </p>
        <button type="button" onClick={() => move(-1)}>
          Previous
        </button>
        <button type="button" onClick={() => move(1)}>
          Next
        </button>
      </div>
      {fields === null ? (
        <p>These bytes have gone since the picture was drawn.</p>
      ) : (
        <table class="fields">
          <thead>
            <tr>
              <th>At</th>
              <th>Bytes</th>
              <th>Field</th>
              <th>Value</th>
            </tr>
          </thead>
          <tbody>
            {fields.map((field, at) => (
              <>
                {field.group !== fields[at - 1]?.group && (
                  <tr>
                    <th colSpan={4}>{field.group}</th>
                  </tr>
                )}
                <tr>
                  <td>{field.position}</td>
                  <td>
                    <code>{hexOf(field.bytes)}</code>
                  </td>
                  <td>{field.name}</td>
                  <td>{field.value}</td>
                </tr>
              </>
            ))}
          </tbody>
        </table>
      )}
    </Dialog>
  );
}

function hexOf(bytes: Uint8Array): string {
  const shown = Array.from(bytes.subarray(0, SHOWN_BYTES), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return shown.join(" ") + (bytes.length > SHOWN_BYTES ? " …" : "");
}
