// SVG to PNG, with a font of our own: resvg silently leaves out all text for which it finds none.

import { createRequire } from "node:module";
import { ExportError } from "./export-error.ts";

const WIDTH_PIXELS = 2560;
/** Arimo has Arial's letter widths, by which the figures are laid out. */
const FONT_FILES = ["400Regular", "700Bold"].map(
  (weight) => `@expo-google-fonts/arimo/${weight}/Arimo_${weight}.ttf`,
);
/** Text that Arimo may lack, for which the machine's fonts are worth the time to load. */
const OTHER_SCRIPTS = /[^\p{ASCII}\p{Script=Latin}·×µ≈–“”…]/u;

export async function loadRasterizer(): Promise<(svg: string) => Promise<Buffer>> {
  try {
    const { renderAsync } = await import("@resvg/resvg-js");
    const fontFiles = FONT_FILES.map((file) => createRequire(import.meta.url).resolve(file));
    return async (svg) => {
      const image = await renderAsync(svg.replace(/(<text [^>]*font-family=")[^"]*/g, "$1Arimo"), {
        font: { fontFiles, loadSystemFonts: OTHER_SCRIPTS.test(svg) },
        fitTo: { mode: "width", value: WIDTH_PIXELS },
      });
      return image.asPng();
    };
  } catch (error) {
    throw new ExportError(
      `PNG needs two optional packages, and one did not load: ${(error as Error).message.split("\n")[0]}\n` +
        'Run "npm install @resvg/resvg-js @expo-google-fonts/arimo", or export svg instead.',
    );
  }
}
