// The page's state: the scene, which lives in the address, and the frames that the worker makes of it.

import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Room } from "../../engines/inspect/layout.ts";
import type { Theme } from "../../report/charts/theme.ts";
import { InputError } from "../../workloads/input-error.ts";
import { type Frame, sceneOfLesson } from "../model/lessons.ts";
import {
  addressOf,
  type Operation,
  parseAddress,
  type Scene,
  withOperation,
} from "../model/scene.ts";
import type { Answer, Question } from "../worker.ts";

/** The build puts the worker's code here. */
declare const WORKER: string;

/** Browsers limit how often a page may change its address. */
const ADDRESS_EVERY_MS = 400;

const worker = new Worker(URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" })));
const listeners = new Map<number, (answer: Answer) => void>();
let lastId = 0;
worker.onmessage = ({ data }: MessageEvent<Answer>) => listeners.get(data.id)?.(data);

/** Returns how to stop listening. */
export function ask(question: Question, listener: (answer: Answer) => void): () => void {
  const id = ++lastId;
  listeners.set(id, listener);
  worker.postMessage({ ...question, id });
  return () => void listeners.delete(id);
}

interface Shown {
  scene: Scene;
  /** Whether to play what is new slowly. */
  isPaced: boolean;
  problem: string | null;
  /** A bad address stays as it is until the reader does something, so that it can be corrected. */
  isFromAddress: boolean;
  /** What Undo goes back through, oldest first. */
  earlier: Scene[];
  gesture?: string;
}

interface Manner {
  isPaced?: boolean;
  /** Changes in a row with the same gesture, such as the ticks of a stream, are undone together. */
  gesture?: string;
}

const BY_THE_READER = { isPaced: false, problem: null, isFromAddress: false };

function readAddress(): Shown {
  const shown = { isPaced: false, isFromAddress: true, earlier: [] };
  try {
    const address = location.hash.slice(1);
    const scene = parseAddress(address);
    const usual = scene.lesson && { ...sceneOfLesson(scene.lesson), isEmbedded: scene.isEmbedded };
    const hasOwnScript = new URLSearchParams(address).has("do");
    return { ...shown, scene: usual && !hasOwnScript ? usual : scene, problem: null };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const problem = `This link cannot be shown, so here is the first scene instead. ${error.message}`;
    return { ...shown, scene: parseAddress(""), problem };
  }
}

export function useScene() {
  const [shown, setShown] = useState(readAddress);
  const writtenAt = useRef(0);
  useEffect(() => {
    const listener = () => setShown(readAddress());
    addEventListener("hashchange", listener);
    return () => removeEventListener("hashchange", listener);
  }, []);
  useEffect(() => {
    if (shown.isFromAddress) return undefined;
    const write = () => {
      writtenAt.current = performance.now();
      history.replaceState(null, "", `#${addressOf(shown.scene)}`);
    };
    const timer = setTimeout(write, writtenAt.current + ADDRESS_EVERY_MS - performance.now());
    return () => clearTimeout(timer);
  }, [shown]);

  return useMemo(() => {
    /** A change that leads to no valid scene is refused, with the reason. */
    const change = (make: (scene: Scene) => Scene, { isPaced = false, gesture }: Manner = {}) =>
      setShown((old) => {
        try {
          const scene = parseAddress(addressOf(make(old.scene)));
          const goesOn = gesture !== undefined && gesture === old.gesture;
          const earlier = goesOn ? old.earlier : [...old.earlier, old.scene];
          return { ...BY_THE_READER, scene, isPaced, earlier, gesture };
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          return { ...old, problem: error.message };
        }
      });
    return {
      ...shown,
      change,
      show: (scene: Scene, isPaced = false) =>
        change(({ isEmbedded }) => ({ ...scene, isEmbedded }), { isPaced }),
      perform: (name: Operation["name"], ...numbers: number[]) =>
        change((scene) => withOperation(scene, { name, numbers })),
      undo: () =>
        setShown(({ earlier }) => ({
          ...BY_THE_READER,
          scene: earlier.at(-1)!,
          earlier: earlier.slice(0, -1),
        })),
      complain: (problem: string) => setShown((old) => ({ ...old, problem })),
    };
  }, [shown]);
}

type Lab = ReturnType<typeof useScene> & { theme: Theme; isCalm: boolean };

export const LabContext = createContext<Lab | null>(null);

export function useLab(): Lab {
  return useContext(LabContext)!;
}

/** The latest frame of the scene's view. `isBusy` until that is the scene's last. */
export function useFrame<Own extends Frame>(
  rooms: Room[] = [],
): { frame: Own | null; isBusy: boolean } {
  const { scene, isPaced, isCalm, complain } = useLab();
  const { view, knobs, script, placement } = scene;
  const key = JSON.stringify([view, knobs, script, placement, rooms]);
  const [state, setState] = useState<{ frame: Own | null; doneKey: string }>({
    frame: null,
    doneKey: "",
  });
  useEffect(
    () =>
      ask({ kind: "show", scene, rooms, isPaced: isPaced && !isCalm }, (answer) => {
        if ("error" in answer) complain(`The engines stopped: ${answer.error}`);
        if ("frame" in answer)
          setState({ frame: answer.frame as Own, doneKey: answer.isLast ? key : "" });
      }),
    [key],
  );
  return { frame: state.frame, isBusy: state.doneKey !== key };
}

export function useMedia(query: string): boolean {
  const media = useMemo(() => matchMedia(query), [query]);
  const [matches, setMatches] = useState(media.matches);
  useEffect(() => {
    media.onchange = () => setMatches(media.matches);
    return () => void (media.onchange = null);
  }, [media]);
  return matches;
}

/** Pictures are drawn at their real size, so that their type is as large on a phone as anywhere. */
export function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    // A page that is hidden for a moment has no width, and keeps its pictures.
    const measure = () => setWidth((old) => ref.current?.clientWidth || old);
    const observer = new ResizeObserver(measure);
    observer.observe(ref.current!);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

/** Calls `tick` once, after a time, for as long as it is not null. A change of `key` starts the wait anew. */
export function useTimeout(tick: (() => void) | null, delayMs: number, key: unknown): void {
  useEffect(() => {
    if (tick === null) return undefined;
    const timer = setTimeout(tick, delayMs);
    return () => clearTimeout(timer);
  }, [tick === null, delayMs, key]);
}
