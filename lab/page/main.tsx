// The lab's page. It keeps the scene and draws frames; the engines are in worker.ts.

import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Theme } from "../../report/charts/theme.ts";
import { parseAddress, type View, VIEWS } from "../model/scene.ts";
import { ClusterView } from "./cluster-view.tsx";
import { DeliveryView } from "./delivery-view.tsx";
import { LabContext, useMedia, useScene } from "./lab.ts";
import { LessonCard, LessonList } from "./lesson.tsx";
import { ShareDialog, urlOf } from "./share.tsx";
import { StoresView } from "./stores-view.tsx";

const PAGES = {
  stores: {
    name: "Four designs",
    lead: "Four real storage engines take the same records, here in your browser. Press Play, and watch what each one writes.",
    Body: StoresView,
  },
  delivery: {
    name: "Log and queue",
    lead: "Two brokers hold the same messages. Let the groups take them, and then see who can rewind.",
    Body: DeliveryView,
  },
  cluster: {
    name: "Cluster",
    lead: "Producers write to replicated partitions for six seconds. Pick a moment, kill a broker, and see what is lost.",
    Body: ClusterView,
  },
} satisfies Record<View, unknown>;

function Lab() {
  const state = useScene();
  const { scene, problem, show, earlier } = state;
  const systemTheme = useMedia("(prefers-color-scheme: dark)") ? "dark" : "light";
  const [chosenTheme, setTheme] = useState<Theme | null>(null);
  const theme = chosenTheme ?? systemTheme;
  const isCalm = useMedia("(prefers-reduced-motion: reduce)");
  const [isSharing, setSharing] = useState(false);
  useEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  const lab = useMemo(() => ({ ...state, theme, isCalm }), [state, theme, isCalm]);
  const { lead, Body } = PAGES[scene.view];
  const lastSceneOf = (view: View) =>
    earlier.findLast((each) => each.view === view) ?? parseAddress(`view=${view}`);
  const otherTheme = theme === "dark" ? "light" : "dark";
  return (
    <LabContext.Provider value={lab}>
      {!scene.isEmbedded && (
        <header>
          <h1>
            loglab <span>lab</span>
          </h1>
          <nav aria-label="Views">
            {VIEWS.map((view) => (
              <button
                type="button"
                aria-current={view === scene.view}
                onClick={() => view !== scene.view && show(lastSceneOf(view))}
              >
                {PAGES[view].name}
              </button>
            ))}
          </nav>
          <div class="group">
            <button type="button" onClick={() => setSharing(true)}>
              Share
            </button>
            <button type="button" onClick={() => setTheme(otherTheme)}>
              {otherTheme === "dark" ? "Dark" : "Light"}
            </button>
          </div>
        </header>
      )}
      <main>
        {problem !== null && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        {scene.lesson === null && !scene.isEmbedded && <p class="lead">{lead}</p>}
        {!scene.isEmbedded && <LessonList />}
        {scene.lesson !== null && <LessonCard place={scene.lesson} />}
        <Body />
      </main>
      <footer>
        The engines, the simulated disk and the cluster are the code that loglab's command line
        runs.{" "}
        {scene.isEmbedded && (
          <a href={urlOf({ ...scene, isEmbedded: false })} target="_blank" rel="noreferrer">
            Open the whole lab
          </a>
        )}
      </footer>
      {isSharing && <ShareDialog onClose={() => setSharing(false)} />}
    </LabContext.Provider>
  );
}

render(<Lab />, document.getElementById("lab")!);
