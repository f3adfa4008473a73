// Real commits, merges and rebases through the installed hooks.
import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { sampleOf } from "../support/matrix.js";
import { Repo, ROOT, repoWith, settings, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, CLAMP_BUGGY, MULTIPLY, use } from "../support/sample.js";

const s = RUNNERS["node-test"].spell;
const FIX = {
  "src/math.js": ADD + CLAMP,
  "test/clamp.test.js": s.file(use("clamp"), s.it("caps", s.eq("clamp(9, 5)", "5"))),
};
const VACUOUS = { "test/empty.test.js": s.file(s.it("checks nothing", s.eq("1", "1"))) };

function installed(base = {}) {
  const repo = repoWith("node-test", { base: { ...addProject(s, CLAMP_BUGGY), ...base } });
  repo.must(process.execPath, repo.cli, "install");
  repo.commit({}, "install");
  return repo;
}

function commits(repo, files, ...flags) {
  repo.write(files);
  repo.git("add", "-A");
  const { exit, output } = repo.exec(["git", "commit", "-m", "work", ...flags]);
  if (exit !== 0) expect(output).toContain("PRIMER.md");
  return exit === 0;
}

describe("the commit gate", () => {
  it("judges what `git commit -a` adds", () => {
    const repo = installed();
    repo.write({ "src/math.js": ADD.replace("+", "-") });
    expect(repo.exec(["git", "commit", "-am", "break it"]).output).toMatch(/FAILING-TEST {2}test\/add/);
    repo.write({ "src/math.js": ADD.replace("a + b", "b + a") });
    repo.git("commit", "-am", "swap");
  });

  it("lets a test be amended to its fix", () => {
    const repo = installed();
    expect([
      commits(repo, { "src/math.js": ADD + CLAMP }),
      commits(repo, FIX, "--amend"),
      commits(repo, VACUOUS, "--amend"),
    ]).toEqual([true, true, false]);
  });

  it("judges the first commit", () => {
    const repo = new Repo(tempDir());
    repo.git("init", "-q");
    repo.write(RUNNERS["node-test"].files);
    repo.must(process.execPath, repo.cli, "install");
    expect([commits(repo, VACUOUS), commits(repo, { ...FIX, "test/empty.test.js": null })]).toEqual([false, true]);
  });

  it("passes with a notice where there are no tests yet", () => {
    const repo = repoWith("node-test");
    repo.write({ "src/math.js": ADD });
    repo.git("add", "-A");
    repo.expect(["gate", "commit"], { exit: 0, notices: ["no-tests"] });
  });

  it("judges a conflicted merge on the resolution alone", () => {
    const repo = installed();
    const tests = (...more) => ({
      "test/add.test.js": s.file(use("add"), s.it("adds", s.eq("add(2, 3)", "5")), ...more),
    });
    const [theirs, ours] = [s.it("theirs", s.eq("1", "1")), s.it("ours", s.eq("2", "2"))];
    repo.git("checkout", "-qb", "side");
    repo.commit(tests(theirs));
    repo.git("checkout", "-q", "change");
    repo.commit(tests(ours));
    expect(repo.exec(["git", "merge", "side"]).exit).toBe(1);
    expect([
      commits(repo, tests(theirs, ours, s.it("smuggled", s.eq("3", "3")))),
      commits(repo, tests(theirs, ours)),
    ]).toEqual([false, true]);
  });

  it("keeps a recorded red across a rebase", () => {
    const repo = installed(settings({ strict: true }));
    repo.write({ "test/clamp.test.js": FIX["test/clamp.test.js"] });
    repo.redproof(["run"]);
    repo.git("stash", "-uq");
    repo.git("checkout", "-q", "main");
    repo.commit({ "src/more.js": MULTIPLY });
    repo.git("rebase", "-q", "main", "change");
    repo.git("stash", "pop", "-q");
    expect(commits(repo, FIX)).toBe(true);
  });

  it("says GATE_UNAVAILABLE when it cannot run", () => {
    const repo = installed();
    repo.write({ ...FIX, ...settings({ adapter: "jest" }) });
    repo.git("add", "-A");
    repo.expect(["gate", "commit"], { exit: 2, error: /^GATE_UNAVAILABLE: .*jest/, gates: { green: "unavailable" } });
  });

  it("serves the package that packageRoot names", () => {
    const inside = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`app/${name}`, text]));
    const repo = installed({
      ...inside({ ...RUNNERS["node-test"].files, ...addProject(s, CLAMP_BUGGY) }),
      ...settings({ packageRoot: "app" }),
    });
    expect([commits(repo, VACUOUS), commits(repo, inside(FIX)), commits(repo, inside(VACUOUS))]).toEqual([
      true,
      true,
      false,
    ]);
  });
});

describe("install and uninstall", () => {
  it("can be repeated, and follow core.hooksPath", () => {
    const repo = repoWith("node-test", { base: addProject(s) });
    repo.git("config", "core.hooksPath", "hooks");
    for (const command of ["install", "install"]) repo.must(process.execPath, repo.cli, command);
    expect(commits(repo, VACUOUS)).toBe(false);
    for (const command of ["uninstall", "uninstall"]) repo.must(process.execPath, repo.cli, command);
    expect([fs.readdirSync(repo.path("hooks")), commits(repo, {})]).toEqual([[], true]);
  });

  it("leave someone who has not installed redproof a notice, and their commit", () => {
    const repo = installed();
    fs.rmSync(repo.path(".git/redproof/launch"));
    repo.write(VACUOUS);
    repo.git("add", "-A");
    expect(repo.exec(["git", "commit", "-qm", "work"])).toMatchObject({
      exit: 0,
      output: expect.stringMatching(/^redproof is not installed.*\n$/),
    });
  });
});

describe("the reporters for watch mode", () => {
  it.each(
    sampleOf(2, [
      ["vitest", ["run", "--reporter=redproof/vitest-reporter"]],
      ["jest", ["--reporters=redproof/jest-reporter"]],
    ]),
  )("record under %s what `run` does", (runner, args) => {
    const spell = RUNNERS[runner].spell;
    const repo = repoWith(runner, { base: { ...addProject(spell, CLAMP_BUGGY), ...settings({ strict: true }) } });
    fs.symlinkSync(ROOT, repo.path("node_modules/redproof"));
    repo.write({ "test/clamp.test.js": spell.file(use("clamp"), spell.it("caps", spell.eq("clamp(9, 5)", "5"))) });
    expect(repo.exec([`node_modules/.bin/${runner}`, ...args]).exit).toBe(1);
    repo.write({ "src/math.js": ADD + CLAMP });
    repo.must(`node_modules/.bin/${runner}`, ...args);
    repo.git("add", "-A");
    const { gates } = repo.expect(["gate", "commit"], { exit: 0 });
    expect(gates[0].detail).toMatch(/ledger/);
  });
});
