import { bisect } from "./bisect.ts";
import { calibrate } from "./calibrate.ts";
import { claims } from "./claims.ts";
import { cluster } from "./cluster.ts";
import { compare } from "./compare.ts";
import { completion } from "./completion.ts";
import { explain } from "./explain.ts";
import { exportRun } from "./export.ts";
import { history } from "./history.ts";
import { inspect } from "./inspect.ts";
import { lab } from "./lab.ts";
import { list } from "./list.ts";
import { merge } from "./merge.ts";
import { micro } from "./micro.ts";
import { report } from "./report.ts";
import { run } from "./run.ts";
import { setup } from "./setup.ts";
import { startup } from "./startup.ts";
import { sweep } from "./sweep.ts";
import { verify } from "./verify.ts";

/** In the order of `--help` and of the manual. */
export const COMMANDS = [
  run,
  list,
  setup,
  report,
  lab,
  inspect,
  explain,
  verify,
  sweep,
  merge,
  calibrate,
  claims,
  compare,
  bisect,
  history,
  exportRun,
  micro,
  startup,
  cluster,
  completion,
];
