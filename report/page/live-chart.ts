// Makes a drawn chart answer a mouse, a finger and the keyboard: it shows values, and singles out engines.

import { type Box, type ChartMap, isPoint, nearest, neighbour, type Probe } from "./chart-map.ts";

const MOVES = new Map<string, ["along" | "across", 1 | -1]>([
  ["ArrowRight", ["along", 1]],
  ["ArrowLeft", ["along", -1]],
  ["ArrowDown", ["across", 1]],
  ["ArrowUp", ["across", -1]],
]);
/** Between a tip and its value, and between a tip and the edge of the window. */
const GAP_PIXELS = 12;

export class LiveChart {
  readonly #plot: HTMLElement;
  readonly #svg: SVGSVGElement;
  readonly #map: ChartMap;
  readonly #ring = element("span", "ring");
  readonly #tip = element("div", "tip");
  readonly #buttons = new Map<HTMLElement, number>();
  /** Empty while no engine is singled out. */
  readonly #chosen = new Set<number>();
  /** The probes of the engines that are not faded. */
  #probes: Probe[];
  #shown: Probe | null = null;

  /** `plot` holds the chart, and gets all that is laid over it. */
  constructor(plot: HTMLElement, map: ChartMap) {
    const chart = plot.querySelector<HTMLElement>(".chart")!;
    this.#plot = plot;
    this.#svg = chart.querySelector("svg")!;
    this.#map = map;
    this.#probes = map.probes;
    this.#tip.setAttribute("role", "status");
    this.#addButtons();
    plot.append(this.#ring, this.#tip);
    this.#show(null);
    this.#followPointer(chart);
    if (map.probes.length > 0) this.#followKeys(chart);
  }

  /** A real button over each name brings focus, Enter and the space bar with it. */
  #addButtons(): void {
    for (const { series, name, box } of this.#map.keys) {
      const button = element("button", "name");
      button.setAttribute("aria-label", `Single out ${name}`);
      button.setAttribute("aria-pressed", "false");
      // A name that stands in every panel is one stop for the Tab key.
      if ([...this.#buttons.values()].includes(series)) button.tabIndex = -1;
      button.addEventListener("click", ({ shiftKey }) => this.#toggle(series, shiftKey));
      this.#cover(button, box);
      this.#buttons.set(button, series);
      this.#plot.append(button);
    }
  }

  #followPointer(chart: HTMLElement): void {
    let isMouse = false;
    const point = (event: PointerEvent) => {
      isMouse = event.pointerType === "mouse";
      this.#show(this.#probeAt(event, this.#probes));
    };
    chart.addEventListener("pointerdown", point);
    chart.addEventListener("pointermove", point);
    // A finger leaves as it lifts, and its value must stay to be read.
    chart.addEventListener("pointerleave", () => isMouse && this.#show(null));
    chart.addEventListener("pointercancel", () => this.#show(null));
    document.addEventListener("pointerdown", ({ target }) => {
      if (this.#shown !== null && !chart.contains(target as Node)) this.#show(null);
    });
    // A tap asks for a value, so only a mouse singles out by the marks themselves.
    chart.addEventListener("click", (event) => {
      if (!isMouse) return;
      const probe = this.#shown ?? this.#probeAt(event, this.#map.probes);
      this.#toggle(probe?.series ?? null, event.shiftKey);
    });
  }

  #followKeys(chart: HTMLElement): void {
    chart.tabIndex = 0;
    chart.addEventListener("blur", () => this.#show(null));
    chart.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const move = MOVES.get(event.key);
      if (move) this.#show(neighbour(this.#probes, this.#shown, ...move));
      else if (event.key === "Enter") this.#toggle(this.#shown?.series ?? null, event.shiftKey);
      else if (event.key === "Escape") this.#show(null);
      else return;
      event.preventDefault();
    });
  }

  #probeAt({ clientX, clientY }: MouseEvent, probes: Probe[]): Probe | null {
    const { left, top, width } = this.#svg.getBoundingClientRect();
    const scale = this.#svg.viewBox.baseVal.width / width;
    return nearest(probes, (clientX - left) * scale, (clientY - top) * scale);
  }

  #toggle(series: number | null, keepsOthers: boolean): void {
    if (series === null) return;
    const chosen = this.#chosen;
    if (!chosen.delete(series)) {
      if (!keepsOthers) chosen.clear();
      chosen.add(series);
    }
    const isFaded = (one: number | null) => one !== null && chosen.size > 0 && !chosen.has(one);
    for (const part of this.#svg.querySelectorAll<SVGElement>("[data-series]")) {
      part.classList.toggle("faded", isFaded(Number(part.dataset.series)));
    }
    for (const [button, own] of this.#buttons) {
      button.setAttribute("aria-pressed", String(chosen.has(own)));
    }
    this.#probes = this.#map.probes.filter((probe) => !isFaded(probe.series));
    if (isFaded(this.#shown?.series ?? null)) this.#show(null);
  }

  #show(probe: Probe | null): void {
    this.#ring.hidden = this.#tip.hidden = probe === null;
    if (probe !== null && probe !== this.#shown) {
      this.#ring.classList.toggle("point", isPoint(probe));
      this.#cover(this.#ring, probe.box);
      this.#tip.replaceChildren(...probe.tip.map((line) => element("p", "", line)));
      this.#placeTip();
    }
    this.#shown = probe;
  }

  /** Above its value, where a finger does not hide it, unless the window ends there. */
  #placeTip(): void {
    const [plot, ring, tip] = [this.#plot, this.#ring, this.#tip].map((each) =>
      each.getBoundingClientRect(),
    ) as [DOMRect, DOMRect, DOMRect];
    const rightmost = document.documentElement.clientWidth - GAP_PIXELS - tip.width;
    const left = Math.max(
      GAP_PIXELS,
      Math.min(ring.left + (ring.width - tip.width) / 2, rightmost),
    );
    const above = ring.top - GAP_PIXELS - tip.height;
    const top = above >= 0 ? above : ring.bottom + GAP_PIXELS;
    Object.assign(this.#tip.style, { left: `${left - plot.left}px`, top: `${top - plot.top}px` });
  }

  /** In shares of the drawing, so that it stays in place at any size. */
  #cover(cover: HTMLElement, [left, top, right, bottom]: Box): void {
    const { width, height } = this.#svg.viewBox.baseVal;
    Object.assign(cover.style, {
      left: `${(100 * left) / width}%`,
      top: `${(100 * top) / height}%`,
      width: `${(100 * (right - left)) / width}%`,
      height: `${(100 * (bottom - top)) / height}%`,
    });
  }
}

function element(tag: string, className: string, textContent = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent });
}
