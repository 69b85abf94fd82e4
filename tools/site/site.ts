// Everything that the site holds.

import { readBundle } from "../../report/bundles.ts";
import { ADDRESS } from "./addresses.ts";
import { homeFiles } from "./home.ts";
import { manualFiles } from "./manual.ts";
import { referencePages } from "./reference-pages.ts";
import type { SiteFiles } from "./site-folder.ts";
import { SITE_STYLES } from "./styles.ts";

/** `root` is a checkout that has been built. Nothing in it changes. */
export async function siteFiles(root: string): Promise<SiteFiles> {
  return new Map([
    ...homeFiles(root),
    [ADDRESS.lab, readBundle("lab.html")],
    ...manualFiles(root),
    ...(await referencePages(root)),
    [ADDRESS.styles, SITE_STYLES],
    // Without it, GitHub Pages would run Jekyll on a site that is published from a branch.
    [".nojekyll", ""],
  ]);
}
