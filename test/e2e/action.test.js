import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { Repo, ROOT, repoWith, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { addProject } from "../support/sample.js";
import { serve } from "../support/server.js";
import { onPath } from "../support/toolchains.js";

const OURS = { id: 7, user: { type: "Bot" }, body: "<!-- redproof gate -->\nold" };

async function comment(answer, event = { pull_request: { number: 3 } }) {
  const github = await serve((request) => answer(request, github.url));
  const job = new Repo(tempDir());
  job.write({ "event.json": JSON.stringify(event), "report.md": "new" });
  const env = {
    GITHUB_API_URL: github.url,
    GITHUB_REPOSITORY: "o/r",
    GITHUB_EVENT_PATH: "event.json",
    GITHUB_TOKEN: "token",
    GITHUB_JOB: "gate",
  };
  const { exit, output } = await job.start(
    [process.execPath, path.join(ROOT, "dist/action/comment.js"), "report.md"],
    env,
  ).ended;
  expect(exit).toBe(0);
  return {
    output,
    requests: github.requests,
    calls: github.requests.map(({ method, url }) => `${method} ${url.replace("/repos/o/r/issues", "")}`),
  };
}

describe("the comment", () => {
  it("is made where there is none, though a person has quoted the mark", async () => {
    const { calls, requests } = await comment(({ method }) =>
      method === "GET"
        ? [
            200,
            [
              { ...OURS, user: { type: "User" } },
              { id: 1, user: null },
            ],
          ]
        : [201, {}],
    );
    expect(calls).toEqual(["GET /3/comments?per_page=100", "POST /3/comments"]);
    expect(requests[1]).toMatchObject({
      body: { body: "<!-- redproof gate -->\nnew" },
      headers: { authorization: "Bearer token" },
    });
  });

  it("is found on a later page, and updated", async () => {
    const { calls } = await comment(({ method, url }, api) => {
      if (method !== "GET") return [200, {}];
      return url.endsWith("page=2")
        ? [200, [OURS]]
        : [200, [], { link: `<${api}/next?page=2>; rel="next", <${api}/next?page=9>; rel="last"` }];
    });
    expect(calls.slice(1)).toEqual(["GET /next?page=2", "PATCH /comments/7"]);
  });

  it("is made again if it was deleted meanwhile", async () => {
    const { calls } = await comment(
      ({ method }) => ({ GET: [200, [OURS]], PATCH: [404, {}], POST: [201, {}] })[method],
    );
    expect(calls.slice(1)).toEqual(["PATCH /comments/7", "POST /3/comments"]);
  });

  it("waits out a rate limit and a server error", async () => {
    const answers = [
      [403, {}, { "retry-after": "0" }],
      [502, ""],
      [200, []],
      [201, {}],
    ];
    expect((await comment(() => answers.shift())).calls.at(-1)).toBe("POST /3/comments");
  });

  it("is done without, with a notice, on a pull request from a fork", async () => {
    const { output } = await comment(({ method }) =>
      method === "GET" ? [200, []] : [403, { message: "Resource not accessible by integration" }],
    );
    expect(output).toMatch(/^::notice .*fork.*job summary/);
  });

  it("is not attempted outside a pull request", async () => {
    expect((await comment(() => [500, ""], { ref: "main" })).calls).toEqual([]);
  });
});

it("the action's own step annotates, writes the summary and both reports, and fails the job", () => {
  const s = RUNNERS["node-test"].spell;
  const repo = repoWith("node-test", {
    base: addProject(s),
    change: { "test/empty.test.js": s.file(s.it("checks nothing", s.eq("1", "1"))) },
  });
  const [, script] = /- name: Run redproof[\s\S]*?run: \|\n([\s\S]*?)\n\n/.exec(
    fs.readFileSync(path.join(ROOT, "action.yml"), "utf8"),
  );
  const job = new Repo(tempDir());
  const env = {
    ARGS: "gate ci",
    GITHUB_ACTIONS: "true",
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_BASE_REF: "main",
    RUNNER_TEMP: job.dir,
    GITHUB_STEP_SUMMARY: job.path("summary"),
  };
  expect(repo.exec(["bash", "-c", script], env)).toMatchObject({
    exit: 1,
    stdout: expect.stringMatching(/^::error file=test\/empty\.test\.js,line=3,/),
  });
  expect([job.read("summary"), JSON.parse(job.read("redproof.json")).ok]).toEqual([job.read("redproof.md"), false]);
  expect(repo.redproof(["check"], env).stdout).toMatch(/^::error /);
});

it.runIf(onPath("actionlint") || process.env.CI)("the workflows that `install --ci` writes satisfy actionlint", () => {
  const repo = repoWith("node-test", {
    base: { "node_modules/redproof/action.yml": fs.readFileSync(path.join(ROOT, "action.yml")) },
  });
  for (const system of ["github", "github-sharded", "gitlab", "github"])
    repo.must(process.execPath, repo.cli, "install", "--ci", system);
  expect(fs.readdirSync(repo.path(".github/workflows"))).toHaveLength(2);
  repo.must("actionlint");
  repo.write({ ".gitlab/redproof.yml": "mine" });
  expect([repo.redproof(["install", "--ci", "gitlab"]).exit, repo.read(".gitlab/redproof.yml")]).toEqual([1, "mine"]);
});
