// The picture of each design in the manual: a real store in the middle of a lookup, drawn as the lab draws it.

import { builtInProfiles } from "../../harness/devices/load-profile.ts";
import { DESIGN_NAMES, DESIGNS, type Design, parseAddress } from "../../lab/model/scene.ts";
import { playStores } from "../../lab/model/stores.ts";
import { paletteOf, stacked, svgFile } from "../../report/stores/drawing.ts";
import { drawLayout, layoutLegend, roomFor, stepList } from "../../report/stores/layout.ts";

const WIDTH = 680;

/** Each is large enough to have all of its design's parts. */
const SCENES: Record<Design, string> = {
  "segmented-log": "partitions=2&do=append*1700.sync.append*200.offset-457",
  "hash-index": "do=append*600.sync.append*80.offset-457",
  btree: "cache=64KiB&do=append*1300.sync.append*50.offset-457",
  lsm: "do=append*4400.sync.append*100.offset-457",
};

/** By their paths. */
export async function layoutPictures(): Promise<Map<string, string>> {
  const profiles = builtInProfiles();
  const pictures = new Map<string, string>();
  for (const [place, design] of DESIGNS.entries()) {
    const { stores } = await playStores(parseAddress(SCENES[design]), profiles);
    const { shelves, lookup } = stores[place]!.frame(roomFor(WIDTH));
    const palette = paletteOf("light", design);
    const drawing = stacked([
      drawLayout(shelves, WIDTH, palette),
      layoutLegend(shelves, WIDTH, palette),
      stepList(lookup!.steps, WIDTH, palette),
    ]);
    const title = `${DESIGN_NAMES[design]}: looking up offset ${lookup!.question.target}`;
    pictures.set(`docs/learn/${design}.svg`, svgFile(drawing, title, palette));
  }
  return pictures;
}
