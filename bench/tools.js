// Each tool mutates the same files with two workers and no cache. `mutants` lists those that it ran tests on.
import fs from "node:fs";
import path from "node:path";
import { measure, redproof } from "./measure.js";
import { built, install, npmInstall, PROJECTS, prepare, sh, writeFiles } from "./projects.js";

const readJson = (dir, name) => JSON.parse(fs.readFileSync(path.join(dir, name), "utf8"));
const keyOf = (file, span, replacement) => `${file}:${span}:${replacement?.replace(/\s/g, "")}`;

/** A peer gets a copy of the project, since it writes there. */
function copyFor(tool, name, setUp) {
  const project = prepare(name);
  return built(`${name}+${tool}`, (dir) => {
    sh(dir, "git", "clone", "-q", project, ".");
    if (PROJECTS[name].runner === "pytest") {
      install(name, dir, tool);
      // Coverage from addopts would slow the peers down; redproof switches it off by itself.
      const ini = path.join(dir, "pytest.ini");
      const settings = fs.existsSync(ini) ? fs.readFileSync(ini, "utf8") : "";
      if (settings.includes("--cov")) fs.writeFileSync(ini, settings.replace(/addopts\s*=/, "$& --no-cov "));
    }
    setUp?.(dir);
  });
}

function fromStrykerSchema({ files }) {
  return Object.entries(files).flatMap(([file, { mutants }]) =>
    mutants
      .filter(({ status }) => /^(Killed|Timeout|Survived|RuntimeError)$/.test(status))
      .map(({ status, location: { start, end }, replacement }) => ({
        key: keyOf(file, [start.line, start.column, end.line, end.column], replacement),
        killed: status !== "Survived",
      })),
  );
}

const unnamed = (count) => Array.from({ length: count }, () => ({}));

export const TOOLS = {
  async redproof(name, files, jobs = ["--jobs", "2"]) {
    const run = await redproof(prepare(name), "mutate", "--no-cache", ...jobs, ...files);
    const ran = run.result.mutants.filter(({ verdict }) => verdict !== "unreached" && verdict !== "ignored");
    return {
      ...run,
      mutants: ran.map((each) => ({
        key: keyOf(each.file, [each.line, each.column, each.endLine, each.endColumn], each.replacement),
        killed: each.verdict !== "survived",
      })),
    };
  },

  /** With as many workers as it chooses: more than two where tests mostly wait. */
  "redproof-auto": (name, files) => TOOLS.redproof(name, files, []),

  async stryker(name, files) {
    const { runner, command } = PROJECTS[name];
    // Version 10 does not start beside a Babel 7 configuration.
    const version = runner === "jest" ? 9 : 10;
    const dir = copyFor("stryker", name, (copy) =>
      npmInstall(copy, `@stryker-mutator/core@${version}`, `@stryker-mutator/${runner}-runner@${version}`),
    );
    const jest = { configFile: /--config (\S+)/.exec(command)?.[1] };
    writeFiles(dir, {
      "stryker.conf.json": JSON.stringify({
        testRunner: runner,
        mutate: files,
        concurrency: 2,
        reporters: ["json"],
        coverageAnalysis: "perTest",
        ...(runner === "jest" && { jest }),
      }),
    });
    const run = await measure(dir, ["stryker", "run"]);
    return { ...run, mutants: fromStrykerSchema(readJson(dir, "reports/mutation/mutation.json")) };
  },

  async fallow(name, files) {
    const dir = copyFor("fallow", name, (copy) =>
      npmInstall(copy, "--no-save", "fallow@3.54", ...PROJECTS[name].install),
    );
    const run = await measure(dir, [
      "fallow",
      "mutation",
      ...files,
      "--concurrency",
      "2",
      "--no-cache",
      "--allow-dirty",
      "--format",
      "json",
    ]);
    const { killed, timeout, survived, runtime_error: errors } = JSON.parse(run.stdout).summary.counts;
    return { ...run, mutants: unnamed(killed + timeout + survived + errors) };
  },

  async mutmut(name, files) {
    const dir = copyFor("mutmut", name);
    fs.rmSync(path.join(dir, "mutants"), { recursive: true, force: true });
    const [root] = PROJECTS[name].source;
    const others = sh(dir, "git", "ls-files", `${root}/*.py`)
      .trim()
      .split("\n")
      .filter((file) => !files.includes(file));
    writeFiles(dir, {
      "setup.cfg": `[mutmut]\nsource_paths=${root}\n${others.length > 0 ? `do_not_mutate=\n  ${others.join("\n  ")}\n` : ""}`,
    });
    const run = await measure(dir, ["mutmut", "run", "--max-children", "2"]);
    return {
      ...run,
      mutants: unnamed(
        (await measure(dir, ["mutmut", "results", "--all", "true"])).stdout.match(
          /: (killed|survived|timeout|suspicious|segfault)/g,
        ).length,
      ),
    };
  },

  async irradiate(name, files) {
    const dir = copyFor("irradiate", name);
    fs.rmSync(path.join(dir, ".irradiate"), { recursive: true, force: true });
    const run = await measure(dir, [
      "irradiate",
      "run",
      ...files,
      "--workers",
      "2",
      "--no-cache",
      "--covered-only",
      "--report",
      "json",
      "-o",
      "report.json",
    ]);
    return { ...run, mutants: unnamed(fromStrykerSchema(readJson(dir, "report.json")).length) };
  },

  /** It starts pytest for each mutant, so its rate shows in a sample. */
  async fermut(name) {
    const dir = copyFor("fermut", name);
    const flags = [
      "--tests",
      "tests",
      "--jobs",
      "2",
      "--no-cache",
      "--no-history",
      "--no-ty-filter",
      "--sample",
      "0.04",
      "--json",
      "report.json",
    ];
    const run = await measure(dir, ["fermut", "run", PROJECTS[name].source[0], ...flags]);
    const { killed, survived, timed_out: timeouts } = readJson(dir, "report.json").summary;
    return { ...run, mutants: unnamed(killed + survived + timeouts) };
  },
};
