// The opening of a run that races designs through several operations: one figure, and why each lead is one.

import { summarize } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";
import type { Entry, Section } from "../article.ts";
import { causeOfLead } from "../causes.ts";
import { withCaptions } from "../charts/caption.ts";
import { overviewFigure, type OverviewPanel } from "../charts/overview.ts";
import { styleEngines, withoutBaselines } from "../engine-style.ts";
import { hasData } from "../measure.ts";
import { capitalized } from "../prose.ts";
import { criteriaIn, durableOf, isUnrankable } from "../ranking.ts";

const FEWEST_OPERATIONS = 4;
/** More would not fit the width of a phone. */
const MOST_DEVICES = 2;

/** Empty unless the run is of one workload, whose phases race embedded engines flat out. */
export function overviewSections(run: Run): Section[] {
  const engines = withoutBaselines(styleEngines(run.engines));
  const panels = panelsOf(run);
  const isRace = engines.length > 1 && engines.every(({ server }) => server === undefined);
  if (!isRace || panels.length < FEWEST_OPERATIONS) return [];
  const entries = panels.map(
    (row): Entry => ({
      term: row[0]!.operation,
      paragraphs: row.map(({ device, criterion }) => [
        { aside: `${capitalized(device)}${isDurable(criterion) ? ", with a final sync" : ""}:` },
        " ",
        causeOfLead(criterion, engines) ?? "there is nothing to compare.",
      ]),
    }),
  );
  const figures = withCaptions([overviewFigure(panels, engines)], run, run.workloads[0]!.baseName);
  return [
    {
      id: "overview",
      title: "Who leads, and why",
      blocks: [
        { kind: "figures", figures },
        { kind: "entries", style: "findings", entries },
      ],
    },
  ];
}

function isDurable({ metric }: OverviewPanel["criterion"]): boolean {
  return metric === "throughput_durable";
}

function panelsOf(run: Run): OverviewPanel[][] {
  const { workloads, sweep } = run;
  const isOneWorkload = new Set(workloads.map(({ baseName }) => baseName)).size === 1;
  if (sweep !== null || !isOneWorkload || workloads.length > MOST_DEVICES) return [];
  const summaries = summarize(run);
  return workloads[0]!.phases
    .map(({ name }) =>
      summaries
        .filter((summary) => summary.phase.name === name && !isUnrankable(summary))
        .flatMap((summary): OverviewPanel[] => {
          const [plain, ...others] = criteriaIn(summary);
          if (others.length > 0 || (plain?.kind !== "throughput" && plain?.kind !== "expiry"))
            return [];
          const hasDurable = plain.kind === "throughput" && hasData(durableOf(plain));
          const { device } = summary.workload;
          return [
            {
              operation: capitalized(name),
              device: device.simulation ? `simulated ${device.name}` : "real disk",
              criterion: hasDurable ? durableOf(plain) : plain,
            },
          ];
        }),
    )
    .filter((row) => row.length === workloads.length);
}
