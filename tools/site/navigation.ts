// The manual's menu, and the links to the page before and the page after.

import { type Html, html } from "../../report/writers/markup.ts";
import { linkFrom } from "./addresses.ts";
import type { PageText } from "./markdown.ts";

export interface Entry extends Pick<PageText, "title" | "sections"> {
  /** In the repository. */
  path: string;
  address: string;
}

/** A page belongs to the first that fits. Source files belong to none. */
const GROUPS = [
  ["Learn", /^(README\.md|docs\/learn\/.*\.md)$/],
  ["Guard your engine", /^docs\/guard\/.*\.md$/],
  ["Reference", /^(docs\/.*|CHANGELOG)\.md$/],
  ["Notebooks", /^notebooks\/.*\.(md|ipynb)$/],
  ["File formats", /^engines\/.*\.md$/],
] as const;

export class Navigation {
  readonly #groups: { name: string; entries: Entry[] }[];

  /** The README ends with a list of the pages. They keep its order, and any others follow. */
  constructor(entries: readonly Entry[], readme: string) {
    const rank = ({ path }: Entry) => {
      if (path === "README.md") return -1;
      const position = readme.lastIndexOf(`(${path})`);
      return position === -1 ? readme.length : position;
    };
    const ordered = entries.toSorted((left, right) => rank(left) - rank(right));
    const groupOf = ({ path }: Entry) => GROUPS.find(([, pattern]) => pattern.test(path))?.[0];
    this.#groups = GROUPS.map(([name]) => ({
      name,
      entries: ordered.filter((entry) => groupOf(entry) === name),
    })).filter(({ entries }) => entries.length > 0);
  }

  /** Only the current page's group is open, and the page itself lists its sections. */
  menu(current: Entry): Html {
    const item = (entry: Entry) => {
      if (entry !== current) {
        return html`<li><a href="${linkFrom(current.address, entry.address)}">${nameOf(entry)}</a></li>`;
      }
      const sections = entry.sections.map(
        ({ id, title }) => html`<li><a href="#${id}">${title}</a></li>`,
      );
      return html`<li><a href="#main" aria-current="page">${nameOf(entry)}</a>${sections.length > 0 && html`<ul>${sections}</ul>`}</li>`;
    };
    const open = this.#groups.find(({ entries }) => entries.includes(current)) ?? this.#groups[0];
    return html`${this.#groups.map(
      (group) =>
        html`<details${group === open && html` open`}><summary>${group.name}</summary><ul>${group.entries.map(item)}</ul></details>`,
    )}`;
  }

  neighbours(current: Entry): Html | null {
    const all = this.#groups.flatMap(({ entries }) => entries);
    const at = all.indexOf(current);
    if (at === -1) return null;
    const link = (entry: Entry | undefined, rel: string, label: string) =>
      entry !== undefined &&
      html`<a class="card" rel="${rel}" href="${linkFrom(current.address, entry.address)}"><small>${label}</small>${nameOf(entry)}</a>`;
    return html`<nav class="neighbours" aria-label="Neighbouring pages">${link(all[at - 1], "prev", "Previous")}${link(all[at + 1], "next", "Next")}</nav>`;
  }
}

function nameOf({ path, title }: Entry): string {
  return path === "README.md" ? "Overview" : title;
}
