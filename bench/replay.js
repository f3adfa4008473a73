// node bench/replay.js DIR COUNT [SKIP]
// Checks the latest commits that touch tests in a clone whose dependencies are installed. Prints a JSON line for each.
import { execFileSync } from "node:child_process";
import { check } from "../dist/index.js";

const [cwd, count, skip = "0"] = process.argv.slice(2);
const TESTS = [":(glob)**/test/**", ":(glob)**/tests/**", ":(glob)**/*.test.*", ":(glob)**/*.spec.*"];
const log = execFileSync(
  "git",
  ["log", "--first-parent", `-${count}`, `--skip=${skip}`, "--format=%h %s", "--", ...TESTS],
  { cwd, encoding: "utf8" },
);

for (const [, commit, subject] of log.matchAll(/^(\w+) (.*)/gm)) {
  const {
    findings,
    tests = [],
    error,
    seconds,
    notes,
  } = await check({
    cwd,
    base: `${commit}^`,
    head: commit,
    cache: false,
    maxSeconds: Number(process.env.REDPROOF_BENCH_SECONDS ?? 300),
  });
  const good = tests.filter(({ verdict }) => verdict === "good");
  console.log(
    JSON.stringify({
      cwd,
      commit,
      subject,
      seconds,
      error,
      notes,
      good,
      blocks: findings.filter(({ blocking }) => blocking),
    }),
  );
}
