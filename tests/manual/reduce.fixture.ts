// Makes a command small, by a rule for its kind. A kind without a rule runs as it is written.

import { ENGINES } from "../../engines/registry.ts";
import { loglabCall } from "./pages.fixture.ts";

const BENCH = "node dist/tools/bench/main.js";
const RECORDS = "records=1k";
const VERIFY_COUNTS = ["--operations", "--crash-states", "--faults", "--bit-flips", "--kills"];

const RULES = { run, sweep, claims, compare, bisect: compare, verify, micro, startup, cluster };

export function reduceCommand(text) {
  if (text.startsWith(BENCH)) return `${BENCH} btree-leaf-fill --records 1k --repeat 1`;
  const call = loglabCall(text);
  const rule = RULES[call?.words[0]];
  if (rule === undefined || call.words.includes("--help")) return text;
  return `${call.before} ${rule(call.words).join(" ")}${call.after}`;
}

export function reduceProgram(text) {
  return text.replace(/records: "?\w+"?/g, "records: 1000");
}

function run(words) {
  const takesNoCount = words.some((word) => /^(duration=|records=.*,)/.test(word));
  const small = takesNoCount ? words : withSetting(words, RECORDS);
  // A scale and a duration exclude each other.
  const length = words.includes("--scale") ? {} : { "--duration": "20ms" };
  return withFlags(withOneEngine(small), { "--repeat": "1", ...length });
}

function sweep(words) {
  // A stored sweep has its size already.
  if (words[1] === "--resume") return words;
  // The first parameter keeps two values, and the others one.
  const first = words.indexOf("--vary") + 1;
  const cut = (word, at) => word.split(",", at === first ? 2 : 1).join(",");
  return run(words.map((word, at) => (words[at - 1] === "--vary" ? cut(word, at) : word)));
}

function claims(words) {
  const namesSome = words[1]?.startsWith("-") === false;
  const few = namesSome ? words : words.toSpliced(1, 0, "time-index");
  return withFlags([...few.filter((word) => word !== "--quick"), "--quick"], { "--repeat": "1" });
}

function compare(words) {
  if (words.includes("--baseline")) return withSetting(words, RECORDS);
  const timesPairs = words.some((word) => /^(--git|--self-test|--engine|\.\/)/.test(word));
  if (!timesPairs) return words;
  const onePair = withFlags(withSetting(words, RECORDS), { "--budget": "1ms" });
  if (!words.includes("--self-test")) return onePair;
  return withFlags(onePair, { "--plant": "sync", "--rounds": "1" });
}

function verify(words) {
  if (words.includes("--round")) return words;
  const counts = VERIFY_COUNTS.filter((flag) => words.includes(flag)).map((flag) => [flag, "1"]);
  // The named cases would run whole, however short the time.
  const searches = counts.length > 0 ? "model,crashes,faults,damage,kills" : "model,crashes";
  const only = words.includes("--only") || words.includes("--level") ? {} : { "--only": searches };
  const budget = counts.length > 0 ? Object.fromEntries(counts) : { "--duration": "100ms" };
  return withFlags(withOneEngine(words), { ...only, ...budget });
}

function micro(words) {
  const few = words[1]?.startsWith("-") === false ? words : words.toSpliced(1, 0, "checksum");
  return withFlags(few, { "--repeat": "1", "--duration": "1ms" });
}

function startup(words) {
  return withFlags(withOneEngine(words), { "--repeat": "1", "--records": "1k" });
}

function cluster(words) {
  if (words[1] !== "plan") return withSetting(words, "rate=100");
  // Its own run cannot be made smaller, but a stored one can take its place.
  const needsOwnRun = words.some((word) => /^(valueBytes=|--out$)/.test(word));
  return needsOwnRun || words.includes("--run") ? words : [...words, "--run", "my-run"];
}

/** The engine that the command speaks of, by its name or an option's; else the log. */
function withOneEngine(words) {
  if (words.includes("--engine")) return words;
  const terms = words.flatMap((word) => word.split(/[=.:]/));
  const isMeant = ({ name, options }) => terms.some((term) => term === name || term in options);
  return [...words, "--engine", (ENGINES.find(isMeant) ?? ENGINES[0]).name];
}

function withFlags(words, values) {
  const kept = words.filter((word, at) => !(word in values) && !(words[at - 1] in values));
  return [...kept, ...Object.entries(values).flat()];
}

function withSetting(words, setting) {
  const key = setting.replace(/=.*/, "=");
  const at = words.findIndex((word) => word.startsWith(key));
  return at === -1 ? [...words, "--set", setting] : words.with(at, setting);
}
