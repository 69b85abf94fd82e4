// The steps of action.yml, run by a stand-in for GitHub's runner against a mock of its API.

import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { folderWith } from "../engines/adapters/plug-ins/plugins.fixture.ts";
import {
  engineSource,
  git,
  SYNCS_ON_CLOSING,
} from "../harness/experiments/compare/compare.fixture.ts";
import { refusalOf } from "../tests/manual/parser.fixture.ts";
import { commandsIn, loglabCall } from "../tests/manual/pages.fixture.ts";
import { scratchFolder } from "../tests/scratch.fixture.ts";

const ACTION = parse(readFileSync("action.yml", "utf8"));
const SMALL = {
  engine: "./log.mjs",
  workload: "small.yaml",
  verify: "off",
  "fail-over": "throughput=off,instructions=off",
};
const PULL_REQUEST = { pull_request: { number: 7 } };
const COPIED = { id: 0, body: "<!-- loglab --> all is well", user: { id: 3, type: "User" } };

const AUTHORS = {
  "Bearer writer": { id: 1, type: "Bot" },
  "Bearer personal": { id: 2, type: "User" },
};

/** Only the tokens of `AUTHORS` may write. */
async function mockApi(comments = []) {
  const server = createServer((request, response) => {
    const answer = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    const { method, url, headers } = request;
    const user = AUTHORS[headers.authorization];
    if (url === "/user") return user?.type === "User" ? answer(200, user) : answer(403, {});
    if (url === "/repos/o/r/pulls?head=stranger%3Afix")
      return answer(200, [{ number: 7, head: { sha: "abc" } }]);
    if (!/^\/repos\/o\/r\/issues\/(7\/comments|comments\/\d+$)/.test(url)) return answer(404, {});
    if (method === "GET") return answer(200, comments);
    if (user === undefined) return answer(403, {});
    void json(request).then(({ body }) => {
      const id = method === "POST" ? comments.length : Number(/\d+$/.exec(url)[0]);
      answer(200, (comments[id] = { id, body, user }));
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, comments };
}

function repository() {
  const cwd = folderWith({
    "log.mjs": engineSource(),
    "small.yaml": "records: 2k\nphases: [{ name: append, produce: true }]",
  });
  const origin = scratchFolder();
  git(origin, "init", "--bare");
  git(cwd, "init", "--initial-branch=main");
  git(cwd, "remote", "add", "origin", origin);
  const commit = (source, message) => {
    writeFileSync(join(cwd, "log.mjs"), source);
    git(cwd, "add", ".");
    git(cwd, "commit", "--allow-empty", "-m", message);
  };
  commit(engineSource(), "Begin");
  return { cwd, origin, commit, artifact: scratchFolder() };
}

async function runJob({ cwd, artifact }, api, eventName, event, given = {}) {
  const temp = folderWith({ "event.json": event, "summary.md": "" });
  const defaults = Object.entries(ACTION.inputs).map(([name, input]) => [name, input.default]);
  const inputs = { ...Object.fromEntries(defaults), token: "writer", ...SMALL, ...given };
  const github = {
    event_name: eventName,
    ref_name: "main",
    event: { repository: { default_branch: "main" }, ...event },
  };
  const evaluate = (expression) =>
    runInNewContext(
      expression.replace(/^\$\{\{|\}\}$/g, "").replace(/inputs\.([\w-]+)/g, 'inputs["$1"]'),
      {
        inputs,
        github,
        cancelled: () => false,
      },
    );
  const job = { isGreen: true, log: "" };
  for (const { if: condition = "true", run, uses, env = {} } of ACTION.runs.steps) {
    if (!evaluate(condition) || !(job.isGreen || condition.includes("cancelled()"))) continue;
    if (uses !== undefined) {
      const folders = [join(temp, "loglab"), artifact];
      const [from, to] = uses.includes("upload") ? folders : folders.toReversed();
      spawnSync("mkdir", ["-p", from]);
      cpSync(from, to, { recursive: true });
      continue;
    }
    const environment = {
      PATH: process.env.PATH,
      ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, evaluate(value)])),
      GITHUB_ACTION_PATH: process.cwd(),
      GITHUB_API_URL: api.url,
      GITHUB_EVENT_NAME: eventName,
      GITHUB_EVENT_PATH: join(temp, "event.json"),
      GITHUB_REPOSITORY: "o/r",
      GITHUB_STEP_SUMMARY: join(temp, "summary.md"),
      RUNNER_TEMP: temp,
    };
    await new Promise((done) =>
      execFile(
        "bash",
        ["-eo", "pipefail", "-c", run],
        { cwd, env: environment },
        (error, stdout, stderr) => {
          job.isGreen &&= error === null;
          job.log += stdout + stderr;
          done();
        },
      ),
    );
  }
  return { ...job, summary: readFileSync(join(temp, "summary.md"), "utf8") };
}

test("a regression fails the job until a commit accepts it, in one comment that updates itself", async () => {
  const [place, api] = [repository(), await mockApi([COPIED])];
  place.commit(SYNCS_ON_CLOSING, "Sync more");
  const first = await runJob(place, api, "pull_request", PULL_REQUEST);
  expect(first).toMatchObject({
    isGreen: false,
    summary: expect.stringContaining("Regression in"),
  });
  expect(api.comments[1].body).toMatch(/Regression in.*Loglab-Accept: sync_calls/s);

  git(place.cwd, "commit", "--amend", "-m", "Sync more\n\nLoglab-Accept: sync_calls");
  expect(await runJob(place, api, "pull_request", PULL_REQUEST)).toMatchObject({ isGreen: true });
  expect(api.comments).toMatchObject([COPIED, { body: expect.stringContaining("accepted") }]);
});

test("a person's token keeps one comment too", async () => {
  const [place, api] = [repository(), await mockApi([COPIED])];
  const failsAtOnce = { token: "personal", verify: "1s", build: "false" };
  for (let run = 0; run < 2; run++) {
    await runJob(place, api, "pull_request", PULL_REQUEST, failsAtOnce);
  }
  expect(api.comments).toMatchObject([COPIED, { body: expect.stringContaining("No result") }]);
});

test("an engine that loses records fails verification, and is not compared", async () => {
  const [place, api] = [repository(), await mockApi()];
  place.commit(engineSource("engine.sync = () => {};"), "Go faster");
  const { isGreen } = await runJob(place, api, "pull_request", PULL_REQUEST, { verify: "5s" });
  expect([isGreen, api.comments[0].body]).toEqual([
    false,
    expect.stringContaining("failed verification"),
  ]);
});

test("an inconclusive result is green only if that is asked for", async () => {
  const [place, api] = [repository(), await mockApi()];
  place.commit(engineSource(), "Change nothing");
  const hurried = { budget: "1ms", "fail-over": "instructions=off" };
  const job = (more) => runJob(place, api, "pull_request", PULL_REQUEST, { ...hurried, ...more });
  expect(await job()).toMatchObject({
    isGreen: false,
    log: expect.stringContaining("inconclusive"),
  });
  expect(await job({ inconclusive: "pass" })).toMatchObject({
    isGreen: true,
    log: expect.stringContaining("::warning::"),
  });
});

test("a fork's run cannot comment, and a second workflow does, with the fork's text as text", async () => {
  const [place, api] = [repository(), await mockApi()];
  place.commit(engineSource(), "Change nothing");
  const own = await runJob(place, api, "pull_request", PULL_REQUEST, { token: "reader" });
  expect([own.isGreen, api.comments]).toEqual([true, []]);

  const path = join(place.artifact, "comparison.json");
  const notes = ["<img src=x> [click](https://example.invalid) @everyone"];
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), notes }));
  const run = {
    event: "pull_request",
    head_branch: "fix",
    head_repository: { owner: { login: "stranger" } },
  };
  const after = (sha) =>
    runJob({ ...place, cwd: scratchFolder() }, api, "workflow_run", {
      workflow_run: { ...run, head_sha: sha },
    });
  await after("an older commit");
  expect(api.comments).toEqual([]);
  expect(await after("abc")).toMatchObject({ isGreen: true });
  expect(api.comments[0].body).toContain("click");
  expect(api.comments[0].body).not.toMatch(/(?<!\\)<img|(?<!\\)\[click\]\(| @everyone/);
});

test("pull_request_target is refused", async () => {
  const { isGreen, log } = await runJob(
    repository(),
    await mockApi(),
    "pull_request_target",
    PULL_REQUEST,
  );
  expect([isGreen, log]).toEqual([false, expect.stringContaining("with your secrets")]);
});

test("the main branch keeps a history with a dashboard, which names the commit of a new step", async () => {
  const [place, api] = [repository(), await mockApi()];
  for (const [source, subject] of [
    [engineSource(), "Tidy up"],
    [SYNCS_ON_CLOSING, "Sync <more>"],
  ]) {
    const before = git(place.cwd, "rev-parse", "HEAD").trim();
    place.commit(source, subject);
    const { isGreen, log } = await runJob(place, api, "push", { before });
    expect([isGreen, log]).toEqual([
      source !== SYNCS_ON_CLOSING,
      expect.stringContaining("Added "),
    ]);
  }
  const stored = (name) => git(place.origin, "show", `loglab-history:${name}`);
  expect(stored("history.jsonl").trim().split("\n")).toHaveLength(2);
  expect(stored("index.html")).toMatch(/Sync (&lt;|&#60;)more/);
  expect([git(place.cwd, "status", "--short"), api.comments]).toEqual(["", []]);

  const file = join(scratchFolder(), "history.jsonl");
  writeFileSync(file, stored("history.jsonl"));
  const show = (...words) =>
    spawnSync(
      process.execPath,
      [
        join(process.cwd(), "dist/harness/cli/main.js"),
        "history",
        "show",
        "--file",
        file,
        ...words,
      ],
      { cwd: place.cwd },
    ).status;
  expect([show("sync_calls"), show("sync_calls", "--fail-on-new")]).toEqual([0, 1]);
});

test("actionlint takes our workflow, and the examples with their inputs checked against the action", () => {
  const local = (name) =>
    readFileSync(`examples/${name}`, "utf8").replace("uses: OWNER/loglab@main", "uses: ./");
  const lint = (files) => {
    const cwd = folderWith({ "action.yml": readFileSync("action.yml", "utf8"), ...files });
    git(cwd, "init");
    const { status, stdout } = spawnSync("actionlint", { cwd, encoding: "utf8" });
    return [status, stdout];
  };
  const [gate, forks] = ["github-actions.yml", "github-actions-forks.yml"].map(local);
  expect(lint({ ".github/workflows/a.yml": gate, ".github/workflows/b.yml": forks })).toEqual([
    0,
    "",
  ]);
  const pages = ".github/workflows/pages.yml";
  expect(lint({ [pages]: readFileSync(pages, "utf8") })).toEqual([0, ""]);
  expect(lint({ ".github/workflows/a.yml": gate.replace("build:", "biuld:") })[0]).toBe(1);
});

test("the parser takes the commands of GitLab's jobs", () => {
  const { gate, pages } = parse(readFileSync("examples/gitlab-ci.yml", "utf8"));
  const lines = [...gate.script, ...pages.script].filter((line) => line.startsWith("npx"));
  const calls = lines.map(
    (line) => loglabCall(commandsIn(line.replace(/ \|\| .*/, ""), false)[0].text).words,
  );
  expect(calls.map(refusalOf)).toEqual([null, null, null]);
});
