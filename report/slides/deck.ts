// Which slides a run gets, and in what order.

import type { ClaimResult } from "../../results/claims.ts";
import { grouped } from "../../results/grouped.ts";
import {
  type PhaseSummary,
  shortfallsOf,
  suiteNameOf,
  summarize,
} from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";
import { slug } from "../article.ts";
import { divisionsOf } from "../divisions.ts";
import { styleEngines, withoutBaselines } from "../engine-style.ts";
import { ExportError } from "../export/folder.ts";
import { read } from "../measure.ts";
import { counted } from "../prose.ts";
import { criteriaIn, durableOf, isUnrankable } from "../ranking.ts";
import { reportTitle } from "../sections/opening.ts";
import { diskMapSlide, latencySlide, stallsSlide } from "./append-slides.ts";
import { MOST_COLUMNS, MOST_ROWS } from "./bars.ts";
import { claimNotes, claimSlide } from "./claim-slide.ts";
import { countSlide, type Field, overviewSlide, type Race, raceSlide } from "./contest-slides.ts";
import { lookupSlide, type SampleLookup } from "./lookup-slide.ts";
import { LOG } from "./names.ts";
import { queueSlide, type Replay } from "./queue-slide.ts";
import { scoreboardSlide } from "./scoreboard-slide.ts";
import type { Deck, Slide } from "./slide.ts";

export const MOST_SLIDES = 12;
const MOST_ENGINES = 8;

/** What no run stores, from small experiments that give the same counts every time. */
export interface Samples {
  lookup: () => Promise<SampleLookup>;
  replays: () => Promise<Replay[]>;
}

/** The argument of the claims, in the order of a lecture. Other claims follow where there is room. */
const LECTURE = [
  "overview",
  "sequential-writes",
  "index-tradeoff",
  "btree-write-cost",
  "disk-map",
  "stalls",
  "latency",
  "hash-memory",
  "lsm-tradeoff",
  "lookup-path",
  "segment-retention",
  "log-against-queue",
];

/** Every slide that the run can give. Those beyond `MOST_SLIDES` are spare. */
export async function deckOf(run: Run, samples: Samples): Promise<Deck> {
  const claims = run.claims?.results.filter(({ kind }) => kind !== "target") ?? [];
  const found = await (claims.length > 0
    ? claimsSlides(run, claims, samples)
    : runSlides(run, samples));
  if (found.length === 0) throw new ExportError("The run has no results to make slides of.");
  const { cpu, cores, fileSystem } = run.machine;
  const origin = `From “${run.command}”, on ${run.startedAt.slice(0, 10)}. Machine: ${cpu}, ${counted(cores, "core")}, ${fileSystem}.`;
  const taken = new Set<string>();
  let shownCount = 0;
  const slides = found.map((slide) => {
    const wanted = slug(slide.name) || "slide";
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
    taken.add(name);
    const isSpare = slide.isSpare === true || ++shownCount > MOST_SLIDES;
    return { ...slide, name, isSpare, notes: [...slide.notes, origin] };
  });
  const caveats = [
    run.claims?.isQuick && "From a quick run, with small stores.",
    ...shortfallsOf(run),
  ];
  return {
    title: claims.length > 0 ? "Why Kafka stores a log" : reportTitle(run),
    date: run.startedAt,
    caveat: caveats.filter(Boolean).join(" "),
    slides,
  };
}

async function runSlides(run: Run, samples: Samples): Promise<Slide[]> {
  const kind =
    (run.sweep && "a sweep") ??
    (run.cluster && "a cluster's run") ??
    (run.comparison && "a comparison") ??
    (suiteNameOf(run) && `a run of loglab ${suiteNameOf(run)}`);
  if (kind) {
    throw new ExportError(
      `Slides are made of the runs of "loglab run" and "loglab claims", and this is ${kind}.\n` +
        "--format png gives each of its figures as a 16:9 picture.",
    );
  }
  const slides: Slide[] = [];
  for (const { run: own } of divisionsOf(run)) {
    const workloads = grouped(summarize(own), ({ workload }) => workload.baseName);
    for (const [name, summaries] of workloads) {
      const found = await workloadSlides(own, summaries, samples);
      const named = (slide: Slide) => ({
        ...slide,
        name: `${name}-${slide.name}`,
        subtitle: `${name} · ${slide.subtitle}`,
      });
      slides.push(...(workloads.size > 1 ? found.map(named) : found));
    }
  }
  if (slides.length > 0 && run.workloads.some(({ baseName }) => baseName === "tour")) {
    const source = "counted in loglab's models, apart from the run";
    const note =
      "The tour has no queue, so loglab ran its own model of each while it drew the slides. “loglab claims queue-replay” tests RabbitMQ and Kafka themselves.";
    slides.push(queueSlide(await samples.replays(), source, [note]));
  }
  return slides;
}

/** `all` has each phase of one workload, on each of its devices. */
async function workloadSlides(run: Run, all: PhaseSummary[], samples: Samples): Promise<Slide[]> {
  const summaries = all.filter((summary) => summary.engines.length > 0);
  const engines = withoutBaselines(
    styleEngines(run.engines).filter(({ id }) =>
      summaries.some((summary) => summary.engines.includes(id)),
    ),
  );
  const phases = [...grouped(summaries, ({ phase }) => phase.name).values()];
  const deviceCount = Math.max(1, ...phases.map(({ length }) => length));
  const room = Math.min(
    MOST_ENGINES,
    Math.floor(MOST_ROWS / Math.ceil(deviceCount / MOST_COLUMNS)),
  );
  if (engines.length > room)
    throw new ExportError(
      `On ${counted(deviceCount, "device")}, a slide has room for ${counted(room, "engine")}, and the run has ${engines.length}. Pick some with --engine.`,
    );
  const field = { run, engines };
  const races = phases.map((devices) => raceOf(field, devices));
  const racing = (operation: string) =>
    races.findIndex(([first]) => first?.operation === operation);
  const [appends, lookups] = [
    phases.findIndex(([first]) => first!.operations.includes("append")),
    racing("offset-lookup"),
  ];
  const slides = [
    overviewSlide(
      field,
      races.filter(({ length }) => length > 0),
    ),
  ];
  for (const [at, devices] of phases.entries()) {
    const [first] = races[at]!;
    if (at === lookups && engines.some(({ design }) => design === LOG))
      slides.push(lookupSlide(await samples.lookup()));
    const isSpare =
      first?.kind === "reopen" || (first?.operation === "time-lookup" && lookups >= 0);
    if (first !== undefined) slides.push({ ...raceSlide(field, races[at]!), isSpare });
    if (at === appends)
      slides.push(
        countSlide(field, devices[0]!, "write_amplification"),
        ...appendSlides(field, devices),
      );
    // Lookups may repeat until a clock stops them, so the exact size is that after the appends.
    const filled = (phases[appends] ?? devices)[0]!;
    if (at === lookups && !filled.storesDiffer("live_bytes"))
      slides.push(countSlide(field, filled, "index_bytes"));
  }
  return slides.filter((slide) => slide !== null);
}

/** Empty where nothing ranks the engines. A rate counts the final sync if every engine made one. */
function raceOf({ engines }: Field, devices: readonly PhaseSummary[]): Race {
  const criteria = devices
    .filter((summary) => !isUnrankable(summary))
    .flatMap((summary) => criteriaIn(summary).slice(0, 1));
  const alike = criteria.filter(({ metric }) => metric === criteria[0]!.metric);
  const isDurable = alike.every(
    (plain) =>
      plain.kind === "throughput" &&
      engines.every(({ id }) => !read(plain, id) || read(durableOf(plain), id)),
  );
  return isDurable ? alike.map(durableOf) : alike;
}

/** Only a simulated device tells where its head went, and its stalls are free of the machine's noise. */
function appendSlides(field: Field, devices: readonly PhaseSummary[]): (Slide | null)[] {
  const simulated = devices.find(({ isSimulated }) => isSimulated) ?? devices[0]!;
  return [
    diskMapSlide(field, simulated),
    stallsSlide(field, simulated),
    latencySlide(field, devices),
  ];
}

async function claimsSlides(run: Run, claims: ClaimResult[], samples: Samples): Promise<Slide[]> {
  const slides = [scoreboardSlide(run, claims)];
  for (const claim of claims) {
    slides.push(claim.id === "queue-replay" ? replaySlide(run, claim) : claimSlide(run, claim));
    if (claim.id === "btree-write-cost") slides.push(...writeCostSlides(run, claim));
    if (claim.id === "sparse-index" && pointsOf(claim).length > 0)
      slides.push(lookupSlide(await samples.lookup()));
  }
  const placeOf = ({ name }: Slide) =>
    LECTURE.includes(name) ? LECTURE.indexOf(name) : LECTURE.length;
  return slides
    .filter((slide) => slide !== null)
    .sort((left, right) => placeOf(left) - placeOf(right));
}

function pointsOf({ findings }: ClaimResult) {
  return findings
    .flatMap(({ charts }) => charts.flatMap(({ series }) => series))
    .flatMap(({ values }) => values.filter((point) => point !== null));
}

/** From the trials behind the claim's first bars. With more partitions the lead may turn, so the titles say how many. */
function writeCostSlides(run: Run, claim: ClaimResult): (Slide | null)[] {
  const points = pointsOf(claim);
  const [first] = points;
  const experiment = run.workloads.find(({ name }) => name === first?.workload)?.baseName;
  if (first === undefined || experiment === undefined) return [];
  const charted = [...new Set(points.map(({ engine }) => engine))].map(
    (wanted) => run.engines.find(({ id }) => id === wanted)!,
  );
  const plain = charted.filter(({ id, design }) => id === design);
  const engines = styleEngines(plain.length > 1 ? plain : charted);
  const devices = summarize(run).filter(
    ({ workload, phase }) => workload.baseName === experiment && phase.name === first.phase,
  );
  const scope = experiment.replace(/^appends to /, "");
  return appendSlides({ run, engines }, devices).map(
    (slide) =>
      slide && {
        ...slide,
        title: `${slide.title}, with ${scope}`,
        notes: [...slide.notes, ...claimNotes(run, claim)],
      },
  );
}

/** Of the real systems if two of them ran, and else of all that did. */
function replaySlide(run: Run, claim: ClaimResult): Slide | null {
  const [series = []] = claim.findings.flatMap(({ charts }) => charts.map((chart) => chart.series));
  const all = series.flatMap(({ label, values: [first, second] }) => {
    if (label === null || !first?.found?.value || !second?.found) return [];
    const isServer = run.engines.some(
      ({ id, server }) => id === first.engine && server !== undefined,
    );
    return { system: label, first: first.found.value, second: second.found.value, isServer };
  });
  const servers = all.filter(({ isServer }) => isServer);
  const shown = servers.length > 1 ? servers : all;
  return shown.length === 0 ? null : queueSlide(shown, "counted", claimNotes(run, claim));
}
