import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { HOME, PROJECTS, prepare, sh } from "./projects.js";
import { TOOLS } from "./tools.js";

/** Where a peer would need an hour for the whole project, all tools get the same part of it. */
const CASES = {
  "form-core": { tools: ["stryker", "fallow"] },
  "date-utils": { tools: ["stryker", "fallow"] },
  "css-to-react-native": { tools: ["stryker"] },
  "redux-toolkit": { tools: ["stryker"], source: ["src/entities/sorted_state_adapter.ts"] },
  mpath: { tools: ["stryker"] },
  "fastify-error": { tools: ["fallow"] },
  "find-my-way": { tools: ["fallow"], source: ["lib/url-sanitizer.js"] },
  "calculate-elbow": { tools: ["fallow"] },
  tinydb: { tools: ["mutmut", "irradiate", "fermut"] },
  jinja: { tools: ["mutmut", "irradiate"], source: ["src/jinja2/utils.py"] },
  "query-core-5": { tools: ["redproof-auto", "stryker"], source: ["src/infiniteQueryBehavior.ts"] },
  "react-calendar": { tools: ["stryker"], source: ["src/Calendar/Navigation.tsx"] },
  "commit-and-tag-version": { tools: ["stryker"], source: ["lib/updaters/**/*.js"] },
  "nestjs-aop": { tools: ["stryker"] },
  "redocly-core": { tools: ["stryker"], source: ["src/ref-utils.ts"] },
  "redocly-cli": { tools: ["stryker"], source: ["src/commands/join.ts"] },
  "sqlite-utils": { tools: ["mutmut"], source: ["sqlite_utils/utils.py"] },
  twine: { tools: ["mutmut"], source: ["twine/utils.py", "twine/package.py"] },
  "django-axes": { tools: ["mutmut"], source: ["axes/helpers.py"] },
  // Nothing is tuned to these three, so they run only when they are named.
  "react-time-picker": { tools: ["stryker"], source: ["src/TimeInput/*Input.tsx"], isKeptAside: true },
  "ra-core": { tools: ["stryker"], source: ["src/controller/list/useList.ts"], isKeptAside: true },
  vulture: { tools: ["mutmut"], source: ["vulture/core.py"], isKeptAside: true },
};

/** Of the mutants that both tools made alike, on how many they agree. */
function agreement(ours, theirs) {
  const verdicts = new Map(ours.mutants.map(({ key, killed }) => [key, killed]));
  const common = theirs.mutants.filter(({ key }) => key && verdicts.has(key));
  return common.length > 0
    ? `${common.filter(({ key, killed }) => verdicts.get(key) === killed).length} of ${common.length}`
    : "";
}

/** A tool that is not among `only` shows its last measurement, if it has one. */
async function measured(tool, name, files, only) {
  const kept = path.join(HOME, `${name}+${tool}.json`);
  if (!only || only.includes(tool)) {
    try {
      const { seconds, megabytes, mutants } = await TOOLS[tool](name, files);
      fs.writeFileSync(kept, JSON.stringify({ seconds, megabytes, mutants }));
    } catch (error) {
      console.error(`${tool} did not run on ${name}: ${error.message.slice(0, 300)}`);
      fs.rmSync(kept, { force: true });
    }
  }
  return fs.existsSync(kept) ? JSON.parse(fs.readFileSync(kept, "utf8")) : undefined;
}

export async function benchMutate({ projects, tools: only }) {
  console.log(
    "| Project | Tool | Mutants run | Seconds | A second | Peak MB | redproof's lead | Agree |\n|---|---|---|---|---|---|---|---|",
  );
  for (const [name, { tools, source = PROJECTS[name].source, isKeptAside }] of Object.entries(CASES)) {
    if (projects ? !projects.includes(name) : isKeptAside) continue;
    const wanted = source.filter((glob) => !glob.startsWith("!")).flatMap((glob) => [glob, `${glob}/*.py`]);
    const matches = picomatch(wanted, {
      ignore: source.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)),
    });
    const files = sh(prepare(name), "git", "ls-files")
      .split("\n")
      .filter((file) => file && matches(file));
    let ours;
    for (const tool of ["redproof", ...tools]) {
      const run = await measured(tool, name, files, only);
      if (tool === "redproof") ours = run;
      if (!run?.mutants.length) continue;
      const rate = ({ mutants, seconds }) => mutants.length / seconds;
      const compared =
        ours && !tool.startsWith("redproof")
          ? [`${(rate(ours) / rate(run)).toFixed(1)}×`, agreement(ours, run)]
          : ["", ""];
      console.log(
        `| ${[name, tool, run.mutants.length, run.seconds.toFixed(1), rate(run).toFixed(1), Math.round(run.megabytes), ...compared].join(" | ")} |`,
      );
    }
  }
}
