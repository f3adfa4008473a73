import fs from "node:fs";
import path from "node:path";
import { CLI, measure, median, NODE, redproof } from "./measure.js";
import { plainRun } from "./plain.js";
import { built, commit, PROJECTS, prepare, sh, writeFiles } from "./projects.js";
import { head, row, seconds } from "./table.js";

export async function benchCheck({ projects }) {
  head("Project", "Changed test files", "Plain run of them, s", "check, s", "Target, s", "Repeated, s");
  for (const name of projects ?? Object.keys(PROJECTS).filter((each) => PROJECTS[each].base)) {
    const run = await redproof(prepare(name), "check", "main", "--no-cache");
    const files = [...new Set(run.result.tests.map(({ file }) => file))];
    if (files.length === 0) continue;
    await plainRun(name, files);
    const plain = await plainRun(name, files);
    if (run.seconds < 10) await redproof(prepare(name), "check", "main");
    const repeated = run.seconds < 10 ? seconds(await redproof(prepare(name), "check", "main")) : "";
    row(name, files.length, seconds(plain), seconds(run), (2 * plain.seconds + 1).toFixed(2), repeated);
  }
}

export async function benchAudit({ projects }) {
  head("Project", "Functions judged", "Plain run, s", "audit, s", "Plain runs", "Peak MB", "Repeated, s");
  for (const name of projects ?? ["tinydb", "form-core", "css-to-react-native", "jinja", "zod", "mathjs"]) {
    const dir = prepare(name);
    const plain = await plainRun(name);
    fs.rmSync(path.join(dir, ".git/redproof"), { recursive: true, force: true });
    const limit = ["--max-seconds", process.env.REDPROOF_BENCH_SECONDS ?? "800"];
    const run = await redproof(dir, "audit", ...limit);
    const repeated = run.result.error ? "" : seconds(await redproof(dir, "audit", ...limit));
    row(
      name,
      `${run.result.functions.length}${run.result.error ? ", unfinished" : ""}`,
      seconds(plain),
      seconds(run),
      (run.seconds / plain.seconds).toFixed(1),
      Math.round(run.megabytes),
      repeated,
    );
  }
}

/** The pre-commit gate on form-core, for a one-function change with its test, and for a change to the docs. */
export async function benchHook() {
  const dir = built("hook", (copy) => sh(copy, "cp", "-a", `${prepare("form-core")}/.`, "."));
  const append = (file, text) => fs.appendFileSync(path.join(dir, file), text);
  const gate = (edit) => {
    sh(dir, "git", "reset", "-q", "--hard");
    edit();
    sh(dir, "git", "add", "-A");
    return median(() => redproof(dir, "gate", "commit", "--no-cache"));
  };
  head("Work", "Seconds", "Target");
  const code = await gate(() => {
    append("src/utils.ts", "\nexport function twice(n: number) {\n  return n * 2\n}\n");
    append(
      "src/tests/utils.spec.ts",
      "\nit('doubles', async () => {\n  expect((await import('../utils')).twice(2)).toBe(4)\n})\n",
    );
  });
  row(
    "Commit gate, one function with its test",
    seconds(code),
    (2 * (await median(() => plainRun("form-core"))).seconds + 1).toFixed(2),
  );
  row("Commit gate, docs only", seconds(await gate(() => append("README.md", "More.\n"))), "0.30");
  row(
    "--version",
    (await median(() => measure(dir, [NODE, CLI, "--version"]))).seconds.toFixed(3),
    ((await median(() => measure(dir, [NODE, "-e", "0"]))).seconds + 0.05).toFixed(3),
  );
}

/** A node:test project of `modules` modules with their tests, `fillers` other files, and a one-file change. */
function synthetic(modules, fillers) {
  return built(`synthetic-${modules}-${fillers}`, (dir) => {
    const source = (i, limit) =>
      `exports.cap = function cap(n) {\n  if (n > ${limit}) return ${limit};\n  return n < 0 ? -n + ${i} : n;\n};\n`;
    const test = (i, ...cases) =>
      `const { test } = require("node:test");\nconst assert = require("node:assert");\nconst { cap } = require("../src/m${i}.js");\n${cases.map(([n, want]) => `test("${n}", () => assert.equal(cap(${n}), ${want}));\n`).join("")}`;
    sh(dir, "git", "init", "-qb", "main");
    writeFiles(dir, { "package.json": '{ "scripts": { "test": "node --test" } }' });
    for (let i = 0; i < modules; i++)
      writeFiles(dir, { [`src/m${i}.js`]: source(i, 9), [`test/m${i}.test.js`]: test(i, [1, 1], [-1, i + 1]) });
    for (let i = 0; i < fillers; i++)
      writeFiles(dir, { [`app/part${i % 500}/file${i}.js`]: `exports.value = ${i};\n` });
    commit(dir, "start");
    writeFiles(dir, { "src/m0.js": source(0, 5), "test/m0.test.js": test(0, [1, 1], [-1, 1], [7, 5]) });
  });
}

export async function benchScale() {
  head("Work", "Seconds", "Largest process, MB");
  for (const modules of [30, 300]) {
    const run = await redproof(synthetic(modules, 0), "mutate", "--no-cache");
    row(
      `mutate, ${modules} modules (${run.result.mutants.length} mutants)`,
      seconds(run),
      Math.round(run.workerMegabytes),
    );
  }
  for (const fillers of [0, 50_000]) {
    const run = await median(() => redproof(synthetic(1, fillers), "check", "main", "--no-cache"));
    row(`one-file check, ${fillers + 3} files`, seconds(run), Math.round(run.workerMegabytes));
  }
}
