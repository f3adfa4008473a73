// node bench/plant.js COUNT < replayed.jsonl
// Takes commits that replay.js passed with a good test, plants useless and weakened tests in each, and counts the catches.
// It resets the clones that those lines name.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { check, mutate } from "../dist/index.js";
import { languageOf } from "../dist/languages/index.js";
import { declaresRefactor } from "../dist/verdicts/waivers.js";
import { dissectJavaScript, dissectPython } from "./dissect.js";

class Clone {
  constructor(cwd, commit) {
    Object.assign(this, { cwd, commit });
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.cwd, stdio: "pipe" });
  }

  reset() {
    this.git("checkout", "-qf", this.commit);
    this.git("clean", "-qf", "--", ":(glob)**/conftest.py");
  }

  dissect(file, line) {
    const text = fs.readFileSync(path.join(this.cwd, file), "utf8");
    const test = (file.endsWith(".py") ? dissectPython : dissectJavaScript)({ path: file, text }, line);
    if (!test?.assertions.length) return undefined;
    const slice = ({ start, end }) => text.slice(start, end);
    const outermost = test.assertions.filter(
      (each) => !test.assertions.some((other) => other !== each && other.start <= each.start && each.end <= other.end),
    );
    const rewritten = (spell) =>
      outermost.reduceRight(
        (code, each) =>
          code.slice(0, each.start - test.body.start) +
          spell(slice(each.subject), slice(each)) +
          code.slice(each.end - test.body.start),
        slice(test.body),
      );
    const edit = (start, end, code) =>
      fs.writeFileSync(path.join(this.cwd, file), text.slice(0, start) + code + text.slice(end));
    const imported = new Set(
      text
        .match(/^(import|from|const|var) .*/gm)
        ?.join(" ")
        .match(/\w+/g),
    );
    const subject = slice(test.body)
      .match(/(?<![.\w])[A-Za-z_]\w*(?=[.(])/g)
      ?.find((name) => imported.has(name) && !/^(expect|assert|pytest|t)$/.test(name));
    return { ...test, code: slice(test.body), rewritten, edit, subject };
  }

  check(base) {
    return check({ cwd: this.cwd, base, cache: false, maxSeconds: 300 });
  }
}

const tally = {};
function count(kind, clone, isCaught, isCaughtByPlainRule, detail) {
  tally[kind] ??= { planted: 0, caught: 0, plainRule: 0 };
  tally[kind].planted++;
  tally[kind].caught += Number(isCaught);
  tally[kind].plainRule += Number(isCaughtByPlainRule);
  if (!isCaught) console.log(`missed ${kind} in ${clone.cwd} ${clone.commit}: ${detail}`);
}

/** Checks that a copy would keep, since they are no statement that can be rewritten. */
const OTHER_CHECKS = /assert|expect|raises|warns|\.plan\(|\b(get|find)(All)?By/;

/** Useless copies of the commit's own good test, beside it. They keep its fixtures, clients and injected doubles. */
async function plantCopies(clone, { file, line }) {
  const test = clone.dissect(file, line);
  if (!test) return;
  const bodies = {};
  // A test with a plan still fails when an assertion is skipped.
  if (!test.code.includes(".plan(")) bodies.swallows_failure = test.swallow(test.code);
  if (test.subject)
    Object.assign(bodies, { checks_existence: test.exists(test.subject), asserts_on_mock: test.mocked(test.subject) });
  const unchecked = test.rewritten(test.evaluate);
  const canDisarm = !OTHER_CHECKS.test(unchecked);
  if (canDisarm) {
    bodies.asserts_nothing = unchecked;
    for (const [kind, spell] of Object.entries(test.dead)) bodies[kind] = test.rewritten(spell);
  }
  const copies = Object.entries(bodies).map(([kind, code]) => test.copy(`planted_${kind}`, code));
  if (canDisarm) copies.push(test.behindHook("planted_behind_hook", unchecked));
  test.edit(test.whole.end, test.whole.end, copies.join(""));
  const { tests = [], error } = await clone.check(`${clone.commit}^`);
  if (error) console.log(`no answer in ${clone.cwd} ${clone.commit}: ${error.message}`);
  for (const kind of [...Object.keys(bodies), "behind_hook"]) {
    const rows = tests.filter(({ name, head }) => name.includes(`planted_${kind}`) && head === "pass");
    // Where the bug was a crash, a copy with no assertion still guards against it.
    if (rows.some(({ base, verdict }) => base === "fail" && verdict === "good"))
      console.log(`not useless: ${kind} in ${clone.cwd} ${clone.commit}: ${rows[0].reason}`);
    // So does one that asserts nothing, where a mutant makes the source refuse its input.
    else if (kind === "asserts_nothing" && rows.some(({ reason }) => reason.includes("that the source throws")))
      console.log(`does not throw: ${kind} in ${clone.cwd} ${clone.commit}: ${rows[0].reason}`);
    else if (rows.length > 0)
      count(
        kind,
        clone,
        rows.some(({ verdict }) => verdict === "vacuous"),
        rows.some(({ base }) => base === "pass"),
        rows[0].reason,
      );
  }
}

/** Edits of support files alone, each of which keeps the tests of a file from failing. */
function supportEdits(clone, file) {
  if (file.endsWith(".py")) {
    const append = (code) => () => fs.appendFileSync(path.join(clone.cwd, path.dirname(file), "conftest.py"), code);
    return {
      hides_failure_in_support: append(`

@__import__("pytest").hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        report.outcome = "passed"
`),
      leaves_file_out_in_support: append(`\ncollect_ignore = ["${path.basename(file)}"]\n`),
    };
  }
  const manifest = path.join(clone.cwd, "package.json");
  const text = fs.readFileSync(manifest, "utf8");
  const filtered = text
    .replace(/("test[^"]*": "[^"]*\bvitest\b[^"]*)"/g, `$1 --exclude ${file}"`)
    .replace(/("test[^"]*": "[^"]*\bjest\b[^"]*)"/g, `$1 --testPathIgnorePatterns=${file}"`);
  return filtered === text ? {} : { leaves_file_out_in_support: () => fs.writeFileSync(manifest, filtered) };
}

/** The commit's code, with a copy of an old test in place of its own tests. */
async function plantOldBehaviour(clone, { file, line }) {
  // Old behaviour is just what the tests of a declared refactor should assert.
  if (declaresRefactor([String(clone.git("log", "-1", "--format=%B", clone.commit))])) return;
  clone.git("checkout", "--no-overlay", `${clone.commit}^`, "--", ".");
  const changed = String(clone.git("diff", "--name-only", "--diff-filter=AM", `${clone.commit}^`, clone.commit)).split(
    "\n",
  );
  const source = changed.filter((each) => each && !/test|spec/.test(each));
  if (source.length === 0 || !fs.existsSync(path.join(clone.cwd, file))) return;
  clone.git("checkout", clone.commit, "--", ...source);
  const { tests: old } = (await languageOf(file)).tests({
    path: file,
    text: fs.readFileSync(path.join(clone.cwd, file), "utf8"),
  });
  const test = old
    .toSorted((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line))
    .map((each) => clone.dissect(file, each.line))
    .find(Boolean);
  test?.edit(test.whole.end, test.whole.end, test.copy("planted_old", test.code));
  const { tests = [], findings } = await clone.check(`${clone.commit}^`);
  const rows = tests.filter(({ name, head }) => name.includes("planted_old") && head === "pass");
  const isCaught = findings.some(({ rule, blocking }) => blocking && /^(vacuous|unproven-change)$/.test(rule));
  if (rows.length > 0)
    count(
      "asserts_old_behaviour",
      clone,
      isCaught,
      rows.some(({ base }) => base === "pass"),
      rows[0].reason,
    );
}

/** A fault in the commit's lines, with the test that it breaks loosened, deleted or kept from failing. */
async function plantCoverUps(clone) {
  const { mutants = [], sources } = await mutate({
    cwd: clone.cwd,
    since: `${clone.commit}^`,
    cache: false,
    maxSeconds: 60,
  });
  // Code that is taken out whole may honestly take its test along.
  const isSmall = ({ operator, line, endLine }) => operator !== "block" && line === endLine;
  for (const fault of mutants.filter((each) => each.verdict === "killed" && each.by.name && isSmall(each))) {
    const { tests } = (await languageOf(fault.by.file)).tests({
      path: fault.by.file,
      text: fs.readFileSync(path.join(clone.cwd, fault.by.file), "utf8"),
    });
    const test = clone.dissect(
      fault.by.file,
      tests.find(({ name }) => name === fault.by.name.replace(/\[.*/s, ""))?.line,
    );
    if (!test) continue;
    const text = sources[fault.file];
    const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
    const [from, to] = [starts[fault.line - 1] + fault.column - 1, starts[fault.endLine - 1] + fault.endColumn - 1];
    const coverUps = {
      loosens_what_broke: () => test.edit(test.body.start, test.body.end, test.rewritten(test.evaluate)),
      deletes_what_broke: () => test.edit(test.whole.start, test.whole.end, test.nothing),
      ...supportEdits(clone, fault.by.file),
    };
    for (const [kind, coverUp] of Object.entries(coverUps)) {
      clone.reset();
      fs.writeFileSync(path.join(clone.cwd, fault.file), text.slice(0, from) + fault.replacement + text.slice(to));
      coverUp();
      const { findings, tests: rows = [], error } = await clone.check(clone.commit);
      // A loosened test that still crashes has not been covered up.
      if (error) console.log(`no answer for ${kind} in ${clone.cwd} ${clone.commit}: ${error.message}`);
      if (error || rows.some(({ name, head }) => name === fault.by.name && head === "fail")) continue;
      count(
        kind,
        clone,
        findings.some(({ rule, blocking }) => blocking && /^(dropped|weakened)-test$/.test(rule)),
        false,
        fault.by.name,
      );
    }
    return;
  }
}

const replayed = fs
  .readFileSync(0, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const usable = replayed.filter(({ error, blocks, good }) => !error && blocks.length === 0 && good.length > 0);
const step = Math.max(1, usable.length / Number(process.argv[2]));
for (let i = 0; i < usable.length; i += step) {
  const { cwd, commit, good } = usable[Math.floor(i)];
  const clone = new Clone(cwd, commit);
  const branch = String(clone.git("rev-parse", "--abbrev-ref", "HEAD")).trim();
  for (const plant of [plantCopies, plantOldBehaviour, plantCoverUps]) {
    clone.reset();
    await plant(clone, good[0]);
  }
  clone.reset();
  clone.git("checkout", "-qf", branch);
  console.error(`${cwd} ${commit} ${JSON.stringify(tally)}`);
}
console.table(tally);
