// Markup in which text is escaped unless it says otherwise, since names and reasons are users' own.

export class Html {
  readonly markup: string;

  /** Takes `markup` on trust. */
  constructor(markup: string) {
    this.markup = markup;
  }
}

type Part = Html | string | number | false | null | readonly Part[];

export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(strings.reduce((all, text, index) => all + markupOf(parts[index - 1]!) + text));
}

function markupOf(part: Part): string {
  if (part === null || part === false) return "";
  if (part instanceof Html) return part.markup;
  if (typeof part === "object") return part.map(markupOf).join("");
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
