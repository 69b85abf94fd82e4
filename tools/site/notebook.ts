// A notebook as a page, with the outputs that it holds. Nothing is executed.

import { z } from "zod";
import { Html, html } from "../../report/writers/markup.ts";
import { MarkdownPage, type PageText } from "./markdown.ts";

const lines = z.union([z.string(), z.array(z.string()).transform((all) => all.join(""))]);
const outputSchema = z.object({
  text: lines.optional(),
  data: z
    .object({ "image/svg+xml": lines, "text/html": lines, "text/plain": lines })
    .partial()
    .optional(),
});
const notebookSchema = z.object({
  cells: z.array(
    z.object({ cell_type: z.string(), source: lines, outputs: z.array(outputSchema).default([]) }),
  ),
});

export function notebookText(path: string, source: string): PageText {
  const page = new MarkdownPage(path);
  const cells = notebookSchema.parse(JSON.parse(source)).cells.map((cell) => {
    if (cell.cell_type === "markdown") return page.render(cell.source);
    const outputs = cell.outputs.map(outputHtml);
    return html`<pre tabindex="0"><code>${cell.source}</code></pre>
${outputs.length > 0 && html`<div class="outputs">${outputs}</div>`}\n`;
  });
  return page.withBody(html`${cells}`);
}

function outputHtml({ text, data = {} }: z.infer<typeof outputSchema>): Html {
  const { "image/svg+xml": svg, "text/html": markup, "text/plain": plain = text ?? "" } = data;
  if (svg !== undefined) {
    // As an image, so that the ids within one chart cannot clash with another's.
    return html`<img alt="${plain}" src="data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}">`;
  }
  return markup === undefined ? html`<pre>${plain}</pre>` : new Html(markup);
}
