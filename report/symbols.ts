// The symbols that tell engines apart without colour. A design has an outline, and each of its
// variants has that outline with a hole. A symbol is an SVG path within -1 to 1.

type Corner = [x: number, y: number];

/** Its corners run clockwise, and all of them can be seen from its middle. */
export type Outline = Corner[];

export const OUTLINES = {
  circle: around(Array<number>(24).fill(1)),
  square: corners("-.85,-.85 .85,-.85 .85,.85 -.85,.85"),
  triangle: corners("0,-1 1,.85 -1,.85"),
  diamond: corners("0,-1 1,0 0,1 -1,0"),
  plus: corners(
    "-.35,-1 .35,-1 .35,-.35 1,-.35 1,.35 .35,.35 .35,1 -.35,1 -.35,.35 -1,.35 -1,-.35 -.35,-.35",
  ),
  wedge: corners("-1,-.85 1,-.85 0,1"),
  hourglass: corners("-.9,-.9 .9,-.9 .2,0 .9,.9 -.9,.9 -.2,0"),
  right: corners("-.85,-1 1,0 -.85,1"),
  left: corners("-1,0 .85,-1 .85,1"),
  bowtie: corners("-.9,-.9 0,-.2 .9,-.9 .9,.9 0,.2 -.9,.9"),
  house: corners("0,-1 .9,-.1 .9,.9 -.9,.9 -.9,-.1"),
};

/** For designs that loglab does not know. No design that it knows has one of these. */
export const SPARE_OUTLINES = [
  around([1, 0.5, 1, 0.5, 1, 0.5, 1, 0.5, 1, 0.5]),
  corners("0,-.45 .55,-1 1,-.55 .45,0 1,.55 .55,1 0,.45 -.55,1 -1,.55 -.45,0 -1,-.55 -.55,-1"),
  corners("-1,-.55 1,-.55 1,.55 -1,.55"),
  corners("-.55,-1 .55,-1 .55,1 -.55,1"),
  corners("-.3,-.8 1,-.8 .3,.8 -1,.8"),
  corners("-1,-.8 .3,-.8 1,.8 -.3,.8"),
  corners("-.4,-.8 .4,-.8 1,.8 -1,.8"),
];

/** For each eighth of a turn, whether it is cut out. */
export type Hole = boolean[];

export const HOLES: Hole[] = ["11111111", "11110000", "11111100", "11001100"]
  .flatMap((eighths) =>
    Array.from(eighths, (_, turn) => eighths.slice(turn) + eighths.slice(0, turn)),
  )
  .filter((eighths, index, all) => all.indexOf(eighths) === index)
  .map((eighths) => Array.from(eighths, (eighth) => eighth === "1"));

/** Of the way from the middle to the outline. */
const HOLE_REACH = 0.64;
const STEPS_PER_EIGHTH = 3;

export function symbolOf(outline: Outline, hole: Hole | null): string {
  return pathOf(outline) + (hole === null ? "" : pathOf(holeIn(outline, hole)));
}

/** Its corners run anticlockwise, which is what leaves it unfilled. */
function holeIn(outline: Outline, hole: Hole): Corner[] {
  const mean = (axis: 0 | 1) =>
    outline.reduce((total, corner) => total + corner[axis], 0) / outline.length;
  const middle: Corner = [mean(0), mean(1)];
  const rim = hole.flatMap((isCut, eighth) =>
    isCut
      ? Array.from({ length: STEPS_PER_EIGHTH + 1 }, (_, step): Corner => {
          const angle = ((eighth + step / STEPS_PER_EIGHTH) * Math.PI) / 4;
          const reach = HOLE_REACH * distanceTo(outline, middle, angle);
          return [middle[0] + reach * Math.cos(angle), middle[1] + reach * Math.sin(angle)];
        })
      : [middle],
  );
  return rim.reverse();
}

/** How far a ray runs before it leaves the outline. */
function distanceTo(outline: Outline, [x, y]: Corner, angle: number): number {
  const distances = outline.flatMap(([fromX, fromY], index) => {
    const [toX, toY] = outline[(index + 1) % outline.length]!;
    const [alongX, alongY] = [toX - fromX, toY - fromY];
    const slant = Math.cos(angle) * alongY - Math.sin(angle) * alongX;
    const share = ((fromX - x) * Math.sin(angle) - (fromY - y) * Math.cos(angle)) / slant;
    const distance = ((fromX - x) * alongY - (fromY - y) * alongX) / slant;
    return distance > 0 && Math.abs(share - 0.5) < 0.501 ? distance : [];
  });
  return Math.min(...distances);
}

function pathOf(points: Corner[]): string {
  const texts = points.map((point) => point.map((value) => Number(value.toFixed(2))).join());
  return `M${texts.filter((text, index) => text !== texts[index - 1]).join("L")}Z`;
}

function corners(text: string): Outline {
  return text.split(" ").map((pair) => pair.split(",").map(Number) as Corner);
}

/** Corners at even angles, from the top. */
function around(radii: number[]): Outline {
  return radii.map((radius, index) => {
    const angle = (2 * Math.PI * index) / radii.length;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
}
