// Times `mutate --since` on one changed line: with no cache, with that of an earlier run, and with that cache in a new clone.
import fs from "node:fs";
import path from "node:path";
import { median, redproof } from "./measure.js";
import { plainRun } from "./plain.js";
import { HOME, install, prepare, sh } from "./projects.js";
import { head, row, seconds } from "./table.js";

/** A source file of each project, and the test files that run the line which is changed in it. */
const CASES = {
  "form-core": ["src/utils.ts"],
  "css-to-react-native": ["src/transforms/flex.js", "src/__tests__/flex.js"],
  "nestjs-aop": ["src/auto-aspect-executor.ts"],
  "react-calendar": ["src/Calendar/Navigation.tsx", "src/Calendar/Navigation.spec.tsx", "src/Calendar.spec.tsx"],
  tinydb: ["tinydb/table.py"],
};
const CACHE = ".git/redproof/cache";

/** Puts brackets around a condition in the middle of the file, which changes its line and no behaviour. */
function editOneLine(dir, { mutants, sources }) {
  const conditions = mutants.filter((each) => each.operator === "condition" && each.verdict === "killed");
  const oneLiners = conditions.filter(({ line, endLine }) => line === endLine);
  const { file, line, column, endColumn } = oneLiners[oneLiners.length >> 1];
  const lines = sources[file].split("\n");
  const old = lines[line - 1];
  lines[line - 1] = `${old.slice(0, column - 1)}(${old.slice(column - 1, endColumn - 1)})${old.slice(endColumn - 1)}`;
  fs.writeFileSync(path.join(dir, file), lines.join("\n"));
}

function timeSince(dir, earlierCache) {
  return median(() => {
    fs.rmSync(path.join(dir, CACHE), { recursive: true, force: true });
    if (earlierCache) fs.cpSync(earlierCache, path.join(dir, CACHE), { recursive: true });
    return redproof(dir, "mutate", "--since", "HEAD");
  });
}

export async function benchSince({ projects }) {
  head("Project", "Mutants", "Plain run, s", "Target, s", "No cache, s", "With the cache, s", "In a new clone, s");
  for (const name of projects ?? Object.keys(CASES)) {
    const [dir, [source, ...tests]] = [prepare(name), CASES[name]];
    const scratch = fs.mkdtempSync(path.join(HOME, "since-"));
    const [cache, clone] = [path.join(scratch, "cache"), path.join(scratch, "clone")];
    try {
      const plain = await median(() => plainRun(name, tests));
      fs.rmSync(path.join(dir, CACHE), { recursive: true, force: true });
      const { result } = await redproof(dir, "mutate", source);
      fs.cpSync(path.join(dir, CACHE), cache, { recursive: true });
      sh(scratch, "git", "clone", "-q", dir, clone);
      install(name, clone);
      for (const each of [dir, clone]) editOneLine(each, result);
      const runs = [await timeSince(dir), await timeSince(dir, cache), await timeSince(clone, cache)];
      const target = { seconds: 2 * plain.seconds + 1 };
      row(name, runs[0].result.mutants.length, ...[plain, target, ...runs].map(seconds));
    } finally {
      sh(dir, "git", "checkout", "-q", ".");
      fs.rmSync(scratch, { recursive: true });
    }
  }
}
