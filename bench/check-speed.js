// node bench/check-speed.js COMMAND... < replayed.jsonl
// Times COMMAND on the changed test files of each commit that replay.js checked, and sets check's time against that.
import fs from "node:fs";
import { isNamedAsTest } from "../dist/project/roles.js";
import { measure, median } from "./measure.js";
import { sh } from "./projects.js";

const command = process.argv.slice(2);
const replayed = fs.readFileSync(0, "utf8").split("\n").filter(Boolean).map(JSON.parse);

/** The first run fills the runner's caches, as the author's own runs would have. Tests that fail give no time. */
async function plainSeconds(cwd, commit) {
  const changed = sh(cwd, "git", "diff", "--name-only", "-z", "--diff-filter=d", `${commit}^`, commit).split("\0");
  const files = changed.filter(isNamedAsTest);
  if (files.length === 0) return undefined;
  const start = sh(cwd, "git", "branch", "--show-current").trim() || sh(cwd, "git", "rev-parse", "HEAD").trim();
  sh(cwd, "git", "checkout", "-q", commit);
  try {
    await measure(cwd, [...command, ...files]);
    const { code, seconds } = await median(() => measure(cwd, [...command, ...files]));
    return code === 0 ? seconds : undefined;
  } finally {
    sh(cwd, "git", "checkout", "-q", start);
  }
}

for (const { cwd, commit, seconds } of replayed) {
  const plain = await plainSeconds(cwd, commit);
  if (plain === undefined) continue;
  const [isQuick, isBounded] = [seconds <= 2 * plain + 1, seconds <= 10 * plain + 5];
  console.log(JSON.stringify({ cwd, commit, seconds, plain, isQuick, isBounded }));
}
