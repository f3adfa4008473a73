// Makes each mutant as a real edit, runs the project's own command, and compares that with redproof's verdict.
// It needs bubblewrap.
import fs from "node:fs";
import path from "node:path";
import { Instrumenter } from "../dist/engine/instrument.js";
import { applyMutation } from "../dist/languages/text.js";
import { digest } from "../dist/support/hash.js";
import { redproof } from "./measure.js";
import { plainRun } from "./plain.js";
import { HOME, PROJECTS, prepare, sh } from "./projects.js";
import { head, row } from "./table.js";

/** The tests of each hold state: in the DOM, a database, a container of plugins, or files. */
const CASES = {
  tinydb: ["tinydb"],
  twine: ["twine/utils.py", "twine/package.py", "twine/cli.py"],
  "django-axes": ["axes/attempts.py", "axes/signals.py", "axes/management/commands/axes_reset_logs.py"],
  "nestjs-aop": ["src/create-decorator.ts"],
  "react-calendar": ["src/Tile.tsx"],
  "commit-and-tag-version": ["json", "gradle", "csproj"].map((name) => `lib/updaters/types/${name}.js`),
};
/** Stopping at the first failure leaves the exit code as it is. */
const BAIL = { pytest: "-x", vitest: "--bail=1", jest: "--bail" };
const KEEPS = ["node_modules", ".venv", "*.egg-info"].flatMap((name) => ["-e", name]);

/** A real edit may write anywhere, and so fail every later run. In here it has its project, a new /tmp, and no network. */
const confinedTo = (dir) => [
  ..."bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-net --die-with-parent".split(" "),
  ...["--bind", dir, dir],
];

function restore(dir) {
  sh(dir, "git", "checkout", "-q", ".");
  sh(dir, "git", "clean", "-qfdx", ...KEEPS);
}

/**
 * Gives a function that tells whether the tests pass on an edit, or `null` if the type checker refuses it. Answers are kept,
 * since they owe nothing to redproof.
 */
async function judgeByHand(name) {
  const dir = prepare(name);
  const store = path.join(HOME, `${name}+hand.json`);
  const known = fs.existsSync(store) ? JSON.parse(fs.readFileSync(store, "utf8")) : {};
  const unedited = await plainRun(name, [], undefined, confinedTo(dir));
  restore(dir);
  if (unedited.code !== 0) throw new Error(`The tests of ${name} fail with no edit:\n${unedited.stdout.slice(-2000)}`);
  const commit = sh(dir, "git", "rev-parse", "HEAD");
  return async (file, text) => {
    const key = digest(commit, file, text);
    if (key in known) return known[key];
    fs.writeFileSync(path.join(dir, file), text);
    const limitSeconds = 5 * unedited.seconds + 10;
    const { code, stderr } = await plainRun(name, [BAIL[PROJECTS[name].runner]], limitSeconds, confinedTo(dir));
    known[key] = /error.{0,20} TS\d+/.test(stderr) ? null : code === 0;
    restore(dir);
    fs.writeFileSync(store, JSON.stringify(known));
    return known[key];
  };
}

export async function benchExact({ projects }) {
  head("Project", "Mutants", "Type errors", "Agree", "Disagree");
  for (const name of projects ?? Object.keys(CASES)) {
    restore(prepare(name));
    const { result } = await redproof(prepare(name), "mutate", "--no-cache", ...CASES[name]);
    const passesWith = await judgeByHand(name);
    const instrumenter = new Instrumenter();
    for (const [file, text] of Object.entries(result.sources)) await instrumenter.addSource({ path: file, text });
    const byId = new Map(instrumenter.mutants.map((mutant) => [mutant.id, mutant]));
    const judged = result.mutants.filter(({ verdict }) => verdict !== "ignored");
    const [wrong, untyped] = [[], []];
    for (const { id, file, line, verdict } of judged) {
      const { source, mutation } = byId.get(id);
      const passes = await passesWith(file, applyMutation(source.text, mutation));
      if (passes === null) untyped.push(id);
      else if (passes !== /survived|unreached/.test(verdict)) wrong.push(`${file}:${line} ${id} ${verdict}`);
    }
    row(name, judged.length, untyped.length, judged.length - untyped.length - wrong.length, wrong.join(", "));
  }
}
