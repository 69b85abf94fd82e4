// What `loglab explain` shows of a search in a B+tree.

import type { Overflow } from "../btree/overflow.ts";
import { childNumber, type Page } from "../btree/page.ts";
import type { BTreeWatcher, PageWatcher } from "../btree/reader.ts";
import type { Path, Tree } from "../btree/tree.ts";
import type { Engine } from "../contract.ts";
import type { OrderedLog } from "../shared/ordered/ordered-log.ts";
import type { RowWatcher } from "../shared/ordered/ordered-partition.ts";
import type { Store } from "../shared/store/store.ts";
import { counted, entriesAround, grouped, type StepListener } from "./inspection.ts";
import { Explainer, foundOutcome, rowWatcher } from "./ordered-steps.ts";

export function watchBTree(store: Store, engine: Engine, onStep: StepListener): void {
  const { names } = engine as OrderedLog;
  const watcher: BTreeWatcher & RowWatcher = {
    ...rowWatcher(onStep),
    beginSearch: (key, tree) => new PageSteps(tree, new Explainer(onStep, names, key)),
  };
  store.watcher = watcher;
}

/** Reports the pages of one search, up to its first entry. A scan from there on is no search. */
class PageSteps implements PageWatcher {
  readonly #tree: Tree;
  readonly #explainer: Explainer;
  #hasFoundEntry = false;
  #awaitsOverflow = false;

  constructor(tree: Tree, explainer: Explainer) {
    this.#tree = tree;
    this.#explainer = explainer;
  }

  branches({ pages, indexes }: Path): void {
    const explainer = this.#explainer;
    for (let level = this.#tree.rootLevel; level > 0; level--) {
      const branch = pages[level]!;
      const child = childNumber(branch, indexes[level]!);
      explainer.report({
        structure: "branch-page",
        title: `${level === this.#tree.rootLevel ? "Root" : "Branch"} page ${grouped(branch.number)}`,
        file: this.#tree.file.path,
        outcome: `The range that holds ${explainer.sought} belongs to page ${grouped(child)}`,
        entries: entriesAround(branch.count, indexes[level]!, (index) => ({
          label: index === 0 ? "lowest" : explainer.label(branch.key(index)),
          detail: `→ page ${grouped(childNumber(branch, index))}`,
        })),
        facts: { page: branch.number, level, child },
      });
    }
  }

  leaf(leaf: Page, found: number): void {
    if (this.#hasFoundEntry) return;
    const explainer = this.#explainer;
    this.#hasFoundEntry = found < leaf.count;
    this.#awaitsOverflow = this.#hasFoundEntry && leaf.hasOverflow(found);
    explainer.report({
      structure: "leaf-page",
      title: `Leaf page ${grouped(leaf.number)}`,
      file: this.#tree.file.path,
      outcome: foundOutcome(explainer, this.#hasFoundEntry ? leaf.key(found) : null),
      entries: entriesAround(leaf.count, found, (index) => ({
        label: explainer.label(leaf.key(index)),
        detail: leaf.hasOverflow(index)
          ? "→ overflow"
          : explainer.detail(leaf.key(index), leaf.value(index)),
      })),
      facts: { page: leaf.number, level: 0, found: this.#hasFoundEntry },
    });
  }

  overflow({ first, count, length }: Overflow): void {
    if (!this.#awaitsOverflow) return;
    this.#awaitsOverflow = false;
    const entries = entriesAround(count, 0, (index) => ({
      label: `page ${grouped(first + index)}`,
    }));
    for (const entry of entries.shown) entry.role = "chosen";
    this.#explainer.report({
      structure: "overflow-pages",
      title: "Overflow pages",
      file: this.#tree.file.path,
      outcome: `The value's ${grouped(length)} bytes lie in ${counted(count, "page")}, read in one call`,
      entries,
      facts: { page: first, pages: count, valueBytes: length },
    });
  }
}
