// One comment on a pull request, which each run replaces.

import { z } from "zod";

const MARKER = "<!-- loglab -->";
const PAGE_SIZE = 100;

const { env } = process;
const REPOSITORY = `repos/${env.GITHUB_REPOSITORY}`;

const pullRequestEvent = z.object({ pull_request: z.object({ number: z.int() }) });
const workflowRunEvent = z.object({
  workflow_run: z.object({
    event: z.string(),
    head_sha: z.string(),
    head_branch: z.string(),
    head_repository: z.object({ owner: z.object({ login: z.string() }) }),
  }),
});
const pullRequests = z.array(z.object({ number: z.int(), head: z.object({ sha: z.string() }) }));
const author = z.object({ id: z.int(), type: z.string() });
const comments = z.array(
  z.object({ id: z.int(), body: z.string().optional(), user: author.nullable() }),
);

/**
 * After a fork's run, the pull request is found from what GitHub says of that run, and never from its
 * files. Null if it has none, or has moved on to a newer commit.
 */
export async function pullRequestOf(event: unknown): Promise<number | null> {
  const own = pullRequestEvent.safeParse(event).data;
  if (own !== undefined) return own.pull_request.number;
  const run = workflowRunEvent.parse(event).workflow_run;
  if (run.event !== "pull_request") return null;
  const query = new URLSearchParams({
    head: `${run.head_repository.owner.login}:${run.head_branch}`,
  });
  const open = pullRequests.parse(await request("GET", `${REPOSITORY}/pulls?${query.toString()}`));
  return open.find(({ head }) => head.sha === run.head_sha)?.number ?? null;
}

/** Returns false if the token may only read. */
export async function postComment(pullRequest: number, markdown: string): Promise<boolean> {
  const body = { body: `${MARKER}\n${markdown}` };
  try {
    const id = await ownComment(pullRequest);
    if (id === null) await request("POST", `${REPOSITORY}/issues/${pullRequest}/comments`, body);
    else await request("PATCH", `${REPOSITORY}/issues/comments/${id}`, body);
    return true;
  } catch (error) {
    if ((error as Error).cause === 403) return false;
    throw error;
  }
}

/** Anybody can copy the marker into a comment of their own, but not its author. */
async function ownComment(pullRequest: number): Promise<number | null> {
  const person = await ownerOfToken();
  for (let page = 1; ; page++) {
    const path = `${REPOSITORY}/issues/${pullRequest}/comments?per_page=${PAGE_SIZE}&page=${page}`;
    const listed = comments.parse(await request("GET", path));
    const own = listed.find(
      ({ body, user }) =>
        (person === null ? user?.type === "Bot" : user?.id === person) && body?.startsWith(MARKER),
    );
    if (own !== undefined || listed.length < PAGE_SIZE) return own?.id ?? null;
  }
}

/** Null for the token of a job or an app, which GitHub refuses this question. */
async function ownerOfToken(): Promise<number | null> {
  try {
    return author.parse(await request("GET", "user")).id;
  } catch (error) {
    if ((error as Error).cause === 403) return null;
    throw error;
  }
}

async function request(method: string, path: string, body?: object): Promise<unknown> {
  const response = await fetch(`${env.GITHUB_API_URL}/${path}`, {
    method,
    headers: { accept: "application/vnd.github+json", authorization: `Bearer ${env.INPUT_TOKEN}` },
    ...(body && { body: JSON.stringify(body) }),
  });
  if (response.ok) return response.json();
  throw new Error(`GitHub answered ${method} ${path} with ${response.status}.`, {
    cause: response.status,
  });
}
