// node bench/verify.js DIR KILLS SURVIVORS [mutate's arguments]
// Makes a sample of mutants by hand in DIR, runs the project's own test command, and compares with redproof's verdicts.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const [cwd, kills, survivors, ...args] = process.argv.slice(2);
const run = (command, ...rest) =>
  spawnSync(command, rest, {
    cwd,
    encoding: "utf8",
    maxBuffer: Infinity,
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1" },
  });
const { mutants, sources } = JSON.parse(
  run(process.execPath, path.join(import.meta.dirname, "../dist/cli/main.js"), "mutate", "--json", ...args).stdout,
);

function sample(verdict, size) {
  const all = mutants.filter((mutant) => mutant.verdict === verdict);
  return Array.from(
    { length: Math.min(size, all.length) },
    (_, i) => all[Math.floor((i * all.length) / Math.min(size, all.length))],
  );
}

const chosen = [...sample("killed", Number(kills)), ...sample("survived", Number(survivors))];
const disagreeing = chosen.filter(({ file, line, column, endLine, endColumn, operator, replacement, verdict }) => {
  const text = sources[file];
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const isStatement = /^(block|jump|call)$/.test(operator) || (operator === "assignment" && replacement.includes("="));
  const edited =
    text.slice(0, starts[line - 1] + column - 1) +
    (isStatement ? replacement : `(${replacement})`) +
    text.slice(starts[endLine - 1] + endColumn - 1);
  const original = fs.readFileSync(path.join(cwd, file));
  fs.writeFileSync(path.join(cwd, file), edited);
  const { status } = file.endsWith(".py") ? run(".venv/bin/python", "-m", "pytest", "-x") : run("npm", "test");
  fs.writeFileSync(path.join(cwd, file), original);
  return (status === 0) !== (verdict === "survived");
});
console.log(`${cwd}: ${chosen.length - disagreeing.length} of ${chosen.length} agree`, disagreeing);
