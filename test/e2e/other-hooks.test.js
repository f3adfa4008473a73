// The gates beside other people's hooks: hook managers, Git LFS, and a hooks folder that repositories share.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { takeEveryOtherTest } from "../support/matrix.js";
import { Repo, repoWith, settings, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, MULTIPLY } from "../support/sample.js";
import { npmToolchain, onPath, pythonToolchain } from "../support/toolchains.js";

takeEveryOtherTest();

const s = RUNNERS["node-test"].spell;
const VACUOUS = { "test/empty.test.js": s.file(s.it("checks nothing", s.eq("1", "1"))) };
const UNTESTED = { "src/math.js": ADD + MULTIPLY };
const LAUNCHER = '"$(git rev-parse --git-common-dir)/redproof/launch"';
const script = (...lines) => `${["#!/bin/sh", ...lines].join("\n")}\n`;

/** What version 0.1.0 offered, and what it wrote. */
const earlierLine = (gate) => `sh ${LAUNCHER} gate ${gate} || exit $?`;
const earlierHook = (gate) =>
  script(
    "# Written by `redproof install`, and removed by `redproof uninstall`.",
    `launcher=${LAUNCHER}`,
    'if [ ! -f "$launcher" ]; then',
    '  echo "redproof is not installed in this clone, so its gates were skipped (run: redproof install)." >&2',
    "  exit 0",
    "fi",
    `exec sh "$launcher" gate ${gate}`,
  );

function project(files = {}) {
  const repo = repoWith("node-test", {
    base: { ...addProject(s), ...settings({ mutation: { enabled: true } }), ...files },
  });
  repo.env.GIT_CONFIG_GLOBAL = repo.path("../gitconfig");
  repo.git("init", "-q", "--bare", "../remote.git");
  repo.git("remote", "add", "origin", `file://${repo.path("../remote.git")}`);
  repo.git("push", "-q", "origin", "main");
  return repo;
}

function writeHook(repo, file, text) {
  repo.write({ [file]: text });
  fs.chmodSync(repo.path(file), 0o755);
}

const offer = (repo, hook) => repo.json(["install"]).findings.find(({ file }) => path.basename(file) === hook);
const push = (repo, ...refs) => repo.exec(["git", "push", "origin", ...refs]);
const forgetInstall = (repo) => fs.rmSync(repo.path(".git/redproof/launch"));

function commit(repo, files) {
  repo.write(files);
  repo.git("add", "-A");
  return repo.exec(["git", "commit", "-qm", "work"]);
}

/** Makes a branch with untested code, and stays on the current one: only git's list of refs can tell of it. */
function addUntestedBranch(repo) {
  repo.git("checkout", "-qb", "untested");
  repo.commit(UNTESTED);
  repo.git("checkout", "-q", "change");
}

describe.each([
  ["husky", (hook) => `.husky/${hook}`, "", () => [path.join(npmToolchain({ husky: "9" }), ".bin/husky")]],
  [
    "lefthook",
    () => "lefthook.yml",
    "",
    () => [path.join(npmToolchain({ lefthook: "1" }), ".bin/lefthook"), "install"],
  ],
  [
    "pre-commit",
    () => ".pre-commit-config.yaml",
    "repos:\n",
    (hook) => [path.join(pythonToolchain(["pre-commit"]), "bin/pre-commit"), "install", "-t", hook],
  ],
])("the lines for %s", (manager, fileOf, start, setUp) => {
  function wired(hook) {
    const before = { husky: "", lefthook: `${hook}:\n  commands:\n    hello:\n      run: echo\n` }[manager];
    const repo = project({ [fileOf(hook)]: before ?? "repos: []\n" });
    const command = setUp(hook);
    repo.env.PATH = path.dirname(command[0]) + path.delimiter + repo.env.PATH;
    repo.env.PRE_COMMIT_HOME = tempDir();
    repo.must(...command);
    const { diff, message } = offer(repo, hook);
    expect(message).toContain(`${manager} has the ${hook} hook`);
    repo.commit({ [fileOf(hook)]: `${start}${diff.after.join("\n")}\n` });
    expect(offer(repo, hook)).toBeUndefined();
    return repo;
  }

  it("block a commit only for someone who has installed redproof", () => {
    const repo = wired("pre-commit");
    expect(commit(repo, { "README.md": "Hello\n" }).exit).toBe(0);
    expect(commit(repo, VACUOUS)).toMatchObject({ exit: 1, output: expect.stringContaining("VACUOUS") });
    repo.must(process.execPath, repo.cli, "uninstall");
    expect(commit(repo, VACUOUS).exit).toBe(0);
  });

  it("block a push only for someone who has installed redproof", () => {
    const repo = wired("pre-push");
    expect(push(repo, "change").exit).toBe(0);
    repo.commit(UNTESTED);
    expect(push(repo, "change")).toMatchObject({ exit: 1, output: expect.stringContaining("UNREACHED") });
    forgetInstall(repo);
    expect(push(repo, "change").exit).toBe(0);
  });
});

describe("a pre-push hook that reads the refs", () => {
  const READER = 'while read -r ref _; do echo "theirs saw $ref"; done';
  function beside(arrange) {
    const repo = project();
    writeHook(repo, ".git/hooks/pre-push", script(READER));
    writeHook(repo, ".git/hooks/pre-push", script(...arrange(offer(repo, "pre-push").diff.after)));
    repo.commit({ "README.md": "Hello\n" });
    return repo;
  }

  it("still gets them below the offered lines, and so does the gate", () => {
    const repo = beside((lines) => [...lines, READER]);
    addUntestedBranch(repo);
    expect(push(repo, "change")).toMatchObject({ exit: 0, output: expect.stringContaining("saw refs/heads/change") });
    expect(push(repo, "untested")).toMatchObject({ exit: 1, output: expect.stringContaining("UNREACHED") });
    repo.git("checkout", "-q", "untested");
    expect(push(repo, "change")).toMatchObject({ exit: 0, output: expect.stringContaining("no commit is pushed") });
    forgetInstall(repo);
    expect(push(repo, "untested")).toMatchObject({
      exit: 0,
      output: expect.stringContaining("saw refs/heads/untested"),
    });
  });

  it.each([
    ["above the offered lines", (lines) => [READER, ...lines]],
    ["above the line of 0.1.0", () => [READER, earlierLine("push")]],
    ["below the line of 0.1.0", () => [earlierLine("push"), READER]],
  ])("gets them %s, where the gate judges the current branch and says so", (_, arrange) => {
    const repo = beside(arrange);
    const { exit, output } = push(repo, "change");
    expect([exit, output]).toEqual([0, expect.stringContaining("saw refs/heads/change")]);
    expect(output).toMatch(/current\s+branch/);
    repo.commit(UNTESTED);
    expect(push(repo, "change")).toMatchObject({ exit: 1, output: expect.stringContaining("UNREACHED") });
  });
});

describe("a script of someone else's", () => {
  it("still fails when the offered lines follow its last command", () => {
    const repo = project();
    writeHook(repo, ".git/hooks/pre-commit", script("test ! -f stop"));
    writeHook(repo, ".git/hooks/pre-commit", script("test ! -f stop", ...offer(repo, "pre-commit").diff.after));
    expect([commit(repo, { "README.md": "Hello\n" }).exit, commit(repo, { stop: "" }).exit]).toEqual([0, 1]);
  });

  it("is wrapped if it is not for the shell", () => {
    const repo = project();
    writeHook(repo, ".git/hooks/pre-commit", '#!/usr/bin/env python3\nprint("theirs ran")\n');
    const { message, diff } = offer(repo, "pre-commit");
    expect(message).toContain("pre-commit.own");
    fs.renameSync(repo.path(".git/hooks/pre-commit"), repo.path(".git/hooks/pre-commit.own"));
    writeHook(repo, ".git/hooks/pre-commit", diff.after.join("\n"));
    expect(commit(repo, {})).toMatchObject({ exit: 0, output: expect.stringContaining("theirs ran") });
    expect(commit(repo, VACUOUS).exit).toBe(1);
  });

  it("is what a hook of redproof's becomes once it is edited", () => {
    const repo = project();
    const edited = earlierHook("commit").replace("launcher=", "echo mine\nlauncher=");
    writeHook(repo, ".git/hooks/pre-commit", edited);
    for (const command of ["install", "uninstall"]) repo.must(process.execPath, repo.cli, command);
    expect(repo.read(".git/hooks/pre-commit")).toBe(edited);
  });
});

describe("what 0.1.0 left", () => {
  it("its line judges the pushed refs, outlasts uninstall, and is offered a successor", () => {
    const repo = project();
    writeHook(repo, ".git/hooks/pre-push", script(earlierLine("push"), "echo done"));
    expect(offer(repo, "pre-push")).toMatchObject({ blocking: false, diff: { before: [earlierLine("push")] } });
    repo.commit({});
    addUntestedBranch(repo);
    expect(push(repo, "untested").exit).toBe(1);
    repo.must(process.execPath, repo.cli, "uninstall");
    expect(push(repo, "change").exit).toBe(0);
  });

  it("its hooks are redproof's to remove", () => {
    const repo = project();
    writeHook(repo, ".git/hooks/pre-push", earlierHook("push"));
    repo.must(process.execPath, repo.cli, "uninstall");
    expect(fs.existsSync(repo.path(".git/hooks/pre-push"))).toBe(false);
  });
});

describe.runIf(onPath("git-lfs") || process.env.CI)("Git LFS", () => {
  function trackLargeFile(repo) {
    repo.git("lfs", "install", "--skip-repo");
    repo.git("lfs", "track", "*.bin");
    repo.commit({ "large.bin": "large" });
  }
  function uploads(repo) {
    repo.git("push", "origin", "change");
    const [oid] = repo.git("lfs", "ls-files", "--long").split(" ");
    return fs.existsSync(repo.path(`../remote.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`));
  }

  it.each([
    ["the offered lines", (lines) => lines],
    ["the line of 0.1.0", () => [earlierLine("push")]],
  ])("uploads its objects below %s", (_, linesOf) => {
    const repo = project();
    trackLargeFile(repo);
    const [, ...theirs] = repo.read(".git/hooks/pre-push").split("\n");
    writeHook(repo, ".git/hooks/pre-push", script(...linesOf(offer(repo, "pre-push").diff.after), ...theirs));
    expect(uploads(repo)).toBe(true);
    repo.commit(UNTESTED);
    expect(push(repo, "change").exit).toBe(1);
  });

  it.each([
    ["with the gates on", () => {}],
    ["for a teammate", forgetInstall],
    ["after uninstall", (repo) => repo.must(process.execPath, repo.cli, "uninstall")],
  ])("uploads its objects though redproof took the hook first: %s", (_, then) => {
    const repo = project();
    repo.must(process.execPath, repo.cli, "install");
    trackLargeFile(repo);
    then(repo);
    expect(uploads(repo)).toBe(true);
  });
});

describe("a global core.hooksPath", () => {
  function withSharedHooks() {
    const repo = project();
    repo.git("config", "--global", "core.hooksPath", repo.path("../hooks"));
    const other = new Repo(tempDir(), repo.env);
    other.git("init", "-q");
    return [repo, other];
  }

  it("is not written to, and the offered hook gates this repository alone", () => {
    const [repo, other] = withSharedHooks();
    expect([repo.redproof(["install"]).exit, fs.existsSync(repo.path("../hooks"))]).toEqual([1, false]);
    writeHook(repo, "../hooks/pre-commit", offer(repo, "pre-commit").diff.after.join("\n"));
    expect(commit(other, VACUOUS)).toMatchObject({ exit: 0, output: "" });
    other.must(process.execPath, other.cli, "uninstall");
    expect(commit(repo, VACUOUS).exit).toBe(1);
    repo.must(process.execPath, repo.cli, "uninstall");
    expect(commit(repo, VACUOUS)).toMatchObject({ exit: 0, output: "" });
  });

  it("keeps a hook that 0.1.0 put there, when another repository uninstalls", () => {
    const [repo, other] = withSharedHooks();
    writeHook(repo, "../hooks/pre-commit", earlierHook("commit"));
    expect(offer(repo, "pre-commit").blocking).toBe(false);
    other.must(process.execPath, other.cli, "uninstall");
    expect(commit(repo, VACUOUS).exit).toBe(1);
  });

  it("is this repository's own where it is relative", () => {
    const repo = project();
    repo.git("config", "--global", "core.hooksPath", ".githooks");
    repo.must(process.execPath, repo.cli, "install");
    expect(commit(repo, VACUOUS).exit).toBe(1);
  });
});
