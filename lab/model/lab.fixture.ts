import { builtInProfiles } from "../../harness/devices/load-profile.ts";
import { play } from "./play.ts";
import { DESIGNS, parseAddress } from "./scene.ts";

export const PROFILES = builtInProfiles();
export const ROOMS = DESIGNS.map(() => ({ partsInRow: 3, cellsInRow: 90 }));

export const frameOf = (address) => play(parseAddress(address), PROFILES);

export const partsOf = ({ shelves }) => shelves.flatMap(({ parts }) => parts);
export const cellsOf = (store) =>
  partsOf(store).flatMap(({ strips }) => strips.flatMap(({ cells }) => cells));
