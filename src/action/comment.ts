// The GitHub Action's last step: keeps one comment on the pull request up to date with a Markdown report.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../support/errors.ts";

interface Comment {
  readonly id: number;
  readonly body?: string;
  readonly user?: { readonly type: string } | null;
}

const {
  GITHUB_API_URL = "https://api.github.com",
  GITHUB_REPOSITORY,
  GITHUB_EVENT_PATH,
  GITHUB_TOKEN,
  GITHUB_JOB = "",
} = process.env;
const MARK = `<!-- redproof ${GITHUB_JOB} -->`;
const ISSUES = `${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/issues`;
const TRIES = 3;
const MAX_WAIT_SECONDS = 60;

async function request(method: string, url: string, body?: string, triesLeft = TRIES - 1): Promise<Response> {
  const headers = {
    authorization: `Bearer ${GITHUB_TOKEN}`,
    accept: "application/vnd.github+json",
    "x-github-api-version": "2022-11-28",
  };
  const response = await fetch(url, {
    method,
    headers,
    body: body === undefined ? null : JSON.stringify({ body }),
    signal: AbortSignal.timeout(30_000),
  });
  const retryAfter = response.headers.get("retry-after");
  // A post that met a server error may have been made all the same.
  const isPassing =
    (response.status >= 500 && method !== "POST") || ([403, 429].includes(response.status) && retryAfter !== null);
  const seconds = Number(retryAfter ?? 1);
  if (!isPassing || triesLeft === 0 || seconds > MAX_WAIT_SECONDS) return response;
  await sleep(seconds * 1000);
  return request(method, url, body, triesLeft - 1);
}

function requireOk(response: Response): Response {
  if (response.ok) return response;
  const hint =
    response.status === 403
      ? " (a pull request from a fork has no write token, and others need pull-requests: write)"
      : "";
  throw new Error(`GitHub answered ${response.status}${hint}`);
}

/** Ours starts with the mark and is by a bot: a person may well quote it. */
async function findComment(pullRequest: number): Promise<Comment | undefined> {
  let url: string | undefined = `${ISSUES}/${pullRequest}/comments?per_page=100`;
  while (url?.startsWith(GITHUB_API_URL)) {
    const response: Response = requireOk(await request("GET", url));
    const found = ((await response.json()) as Comment[]).find(
      ({ body, user }) => user?.type === "Bot" && body?.startsWith(MARK),
    );
    if (found) return found;
    url = /<([^>]+)>;\s*rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
  }
  return undefined;
}

async function publish(reportPath: string): Promise<void> {
  const pullRequest: number | undefined = JSON.parse(readFileSync(GITHUB_EVENT_PATH as string, "utf8")).pull_request
    ?.number;
  if (!pullRequest) return;
  const body = `${MARK}\n${readFileSync(reportPath, "utf8")}`;
  const existing = await findComment(pullRequest);
  const updated = existing && (await request("PATCH", `${ISSUES}/comments/${existing.id}`, body));
  requireOk(
    updated && updated.status !== 404 ? updated : await request("POST", `${ISSUES}/${pullRequest}/comments`, body),
  );
}

// The verdict is in the annotations, the summary and the exit code; a comment that cannot be made changes none of them.
await publish(process.argv[2] as string).catch((error) =>
  console.log(`::notice title=redproof::No comment was made: ${messageOf(error)}. The job summary has the report.`),
);
