// A chart as it is shown, as an SVG file that needs nothing of its page.

const MARGIN = 14;
export const CAPTION_SIZE = 9;
const LINE_HEIGHT = 11.5;
/** A picture has a size in pixels, which programs take for its size on a slide. */
const PIXELS_PER_UNIT = 2;

export function pictureOf(figure: HTMLElement, caption: string[]): string {
  const shown = figure.querySelector<SVGSVGElement>(".chart svg")!;
  const { width: drawnWidth, height: drawnHeight } = shown.viewBox.baseVal;
  const width = drawnWidth + 2 * MARGIN;
  const height = Math.ceil(drawnHeight + (caption.length + 0.5) * LINE_HEIGHT + 2 * MARGIN);
  const picture = svgElement("svg", {
    width: width * PIXELS_PER_UNIT,
    height: height * PIXELS_PER_UNIT,
    viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`,
    role: "img",
  });
  const paper = getComputedStyle(document.body).backgroundColor;
  const lettering = {
    fill: getComputedStyle(figure.querySelector("figcaption")!).color,
    "font-family": shown.querySelector("text")!.getAttribute("font-family")!,
    "font-size": CAPTION_SIZE,
  };
  picture.append(
    svgElement("title", {}, shown.parentElement!.getAttribute("aria-label")!),
    svgElement("rect", { x: -MARGIN, y: -MARGIN, width, height, fill: paper }),
    ...painted(shown).children,
    ...caption.map((line, index) =>
      svgElement(
        "text",
        { x: 2, y: drawnHeight + (index + 1.3) * LINE_HEIGHT, ...lettering },
        line,
      ),
    ),
  );
  // XML has no way to write most control characters.
  return new XMLSerializer().serializeToString(picture).replace(/[\p{Control}\uFFFE\uFFFF]/gu, " ");
}

/** The page's styles set the theme and fade engines. A copy gets what they came to as attributes. */
function painted(shown: SVGSVGElement): SVGSVGElement {
  const copy = shown.cloneNode(true) as SVGSVGElement;
  const originals = shown.querySelectorAll("*");
  for (const [index, part] of copy.querySelectorAll("*").entries()) {
    const style = getComputedStyle(originals[index]!);
    for (const paint of ["fill", "stroke"] as const) {
      if (part.hasAttribute(paint)) part.setAttribute(paint, style[paint]);
    }
    if (part.classList.contains("faded")) part.setAttribute("opacity", style.opacity);
  }
  return copy;
}

function svgElement(tag: string, attributes: Record<string, string | number>, text = ""): Element {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.textContent = text;
  return made;
}
