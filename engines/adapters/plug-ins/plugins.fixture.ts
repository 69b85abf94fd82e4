import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";

/** A folder with these files, outside any project. */
export function folderWith(files) {
  const folder = realpathSync(scratchFolder());
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof text === "string" ? text : JSON.stringify(text));
  }
  return folder;
}

/** A zombie has ended, though a container may have nobody to collect it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return (
      !existsSync("/proc") || !/^State:\s*Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"))
    );
  } catch {
    return false;
  }
}

/** Goes past any version manager's shim, which takes longer to start than Python does. */
export function pythonExample() {
  const python = execFileSync("python3", ["-c", "import sys; print(sys.executable, end='')"]);
  return `'${python.toString()}' -S examples/simple_log.py`;
}

/** For children written in shell. A small request arrives in one read. */
export const READ_REQUEST = "dd bs=65536 count=1 2>/dev/null";

/** A shell command that writes these bytes. */
export function print(...parts) {
  return `printf '${Array.from(Buffer.concat(parts), (byte) => `\\${byte.toString(8)}`).join("")}'`;
}
