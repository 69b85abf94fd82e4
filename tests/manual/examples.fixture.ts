// Decides which of the manual's examples run, and in what words.

import { FULL_SIZE_ONLY, isListed, NEVER_RUN } from "./elsewhere.fixture.ts";
import { commandsOf, loglabCall, PAGES, programsOf, readPage } from "./pages.fixture.ts";
import { COMMAND_NAMES, refusalOf } from "./parser.fixture.ts";
import { reduceCommand, reduceProgram } from "./reduce.fixture.ts";

const { scripts } = JSON.parse(readPage("package.json"));
const PLACEHOLDER = /^(\[.*\]|<.*>|[A-Z][A-Z_-]+(\.\.\.)?|…|\.\.\.)$/;
/** A later command on the page may read what these write. */
const NAMES_ITS_OUTPUT = / (--out|--accept|>|history add) /;

/** Prose also names commands and flags, and gives synopses. Only the parser sees those. */
export function isMention({ text, isInline }) {
  const words = loglabCall(text)?.words;
  if (words === undefined) return false;
  if (words.some((word) => PLACEHOLDER.test(word))) return true;
  return isInline && (COMMAND_NAMES.includes(words.join(" ")) || refusalOf(words) !== null);
}

/** For each page, `{ title, command, comment }`, with `file` if it is a program. */
export function examplesByPage(size) {
  const isReduced = size === "reduced";
  const isLeftOut = ({ text }) =>
    isListed(NEVER_RUN, text) || (isReduced && isListed(FULL_SIZE_ONLY, text));
  const seen = new Set();
  const isNew = ({ command }) => {
    const plain = command.replace(/^npx --no -- /, "");
    return NAMES_ITS_OUTPUT.test(`${plain} `) || (!seen.has(plain) && seen.add(plain));
  };
  return PAGES.map((page) => {
    const commands = commandsOf(page)
      .filter((command) => !isLeftOut(command) && !isMention(command))
      .map(({ text, comment }) => {
        const command = confined(withoutNpm(text));
        return { title: text, command: isReduced ? reduceCommand(command) : command, comment };
      });
    const programs = programsOf(page)
      .filter((program) => !isLeftOut(program))
      .map(({ language, text }, at) => {
        const source = confined(isReduced ? reduceProgram(text) : text);
        const file = { name: `example-${at + 1}.m${language}`, source };
        return { title: file.name, command: commandFor(file), comment: "", file };
      });
    // Programs come first, since one may make the store that the commands look into.
    return { page, examples: [...programs, ...commands.filter(isNew)] };
  });
}

/** npm itself would first build again, under the other tests' feet. */
function withoutNpm(text) {
  return text
    .replace(/^npm (?:run )?([\w:]+)(?: --(?= ))?/, (whole, name) => scripts[name] ?? whole)
    .replace("node dist/harness/cli/main.js", "loglab");
}

/** Moves a path such as /var/lib/kafka or ../data into the reader's folder. */
function confined(text) {
  return text.replace(/(?<=[\s"'=,>])(\/|(\.\.\/)+)(?=\w)/g, "./outside/");
}

function commandFor({ name, source }) {
  if (/^export default /m.test(source))
    return reduceCommand(`loglab run append --engine ./${name}`);
  return `${name.endsWith(".mts") ? "jiti" : "node"} ${name}`;
}
