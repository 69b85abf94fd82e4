/** Ways in which editors, shells and checkouts save a text again. */
export const SAVED_FORMS: [string, (text: string) => string | Buffer][] = [
  ["with a byte-order mark", (text) => `\ufeff${text}`],
  ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["with CR", (text) => text.replaceAll("\n", "\r")],
  ["with blank lines", (text) => `\n${text.replaceAll("\n", "\n \n")}`],
  ["without its last line end", (text) => text.trimEnd()],
  ["in UTF-16LE", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["in UTF-16BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
];
