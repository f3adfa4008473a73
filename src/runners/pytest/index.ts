import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { UserError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";
import { besides, foldersUpFrom } from "../../support/paths.ts";
import { invocationAt, invocationOf } from "../invocation.ts";
import { LOG_VARIABLE } from "../protocol.ts";
import type { Invocation, Launch, Place, Runner } from "../runner.ts";

const SETTINGS: readonly [name: string, section: RegExp][] = [
  ["pytest.ini", /^/],
  [".pytest.ini", /^/],
  ["pytest.toml", /^/],
  [".pytest.toml", /^/],
  ["pyproject.toml", /^\[tool\.pytest\b/m],
  ["tox.ini", /^\[pytest\]/m],
  ["setup.cfg", /^\[tool:pytest\]/m],
];
const DESCRIBE = [
  "import importlib.util, json, os, sys",
  "spec = importlib.util.find_spec('pytest')",
  "print(json.dumps([sys.executable, sys.version.split()[0], spec and os.path.dirname(os.path.dirname(spec.origin))]))",
].join("\n");

function interpreterIn(environment: string | undefined): string | undefined {
  return environment
    ? ["bin/python", "Scripts/python.exe", "python.exe"].map((name) => join(environment, name)).find(existsSync)
    : undefined;
}

/** Poetry keeps its environments outside the project, unless told otherwise. */
function poetryEnvironment(dir: string): string | undefined {
  if (!existsSync(join(dir, "poetry.lock"))) return undefined;
  return spawnSync("poetry", ["env", "info", "--path"], { cwd: dir, encoding: "utf8" }).stdout?.trim();
}

/** `coverage run -m pytest` is read as `python -m coverage run -m pytest`. */
function recognize(words: readonly string[]): Invocation | undefined {
  const invocation = invocationOf(words, /^py\.?test$/);
  const position = words.length - (invocation?.args.length ?? 0) - 1;
  const coverage = words.findIndex(
    (word, i) => i < position && basename(word) === "coverage" && words[i + 1] === "run",
  );
  if (!invocation || coverage === -1) return invocation;
  const outer = invocationAt(words, coverage);
  const flags = outer.nodeArgs.filter((flag) => flag !== "-m");
  return {
    ...outer,
    args: invocation.args,
    nodeArgs: [...flags, "-m", "coverage", ...words.slice(coverage + 1, position)],
  };
}

function chooseInterpreter({ python, dir, repository, invocation: { interpreter, program } }: Place): string {
  if (python) return python;
  if (interpreter && interpreter !== basename(interpreter)) return resolve(dir, interpreter);
  if (interpreter && /\d\.\d/.test(interpreter)) return interpreter;
  const besideProgram = program === basename(program) ? undefined : interpreterIn(resolve(dir, program, "../.."));
  if (besideProgram) return besideProgram;
  const { VIRTUAL_ENV, UV_PROJECT_ENVIRONMENT, CONDA_PREFIX, CONDA_DEFAULT_ENV } = process.env;
  const local = foldersUpFrom(dir)
    .filter((each) => each.startsWith(repository))
    .flatMap((each) => [join(each, ".venv"), join(each, "venv")]);
  const environments = [
    VIRTUAL_ENV,
    CONDA_DEFAULT_ENV === "base" ? undefined : CONDA_PREFIX,
    UV_PROJECT_ENVIRONMENT,
    ...local,
  ];
  return (
    environments.map(interpreterIn).find(Boolean) ??
    interpreterIn(poetryEnvironment(dir)) ??
    (process.platform === "win32" ? "python" : "python3")
  );
}

export const pytest: Runner = {
  name: "pytest",
  language: "python",
  forks: true,
  keepsLoaded: true,
  stopsAtLoadFailure: true,
  loadsFilesFirst: true,
  modules: ["pytest"],
  settingsFiles: /^(\.?pytest\.(ini|toml)|tox\.ini|conftest\.py)$/,
  isDefault: true,
  command: "python -m pytest",
  recognize,
  settingsIn: (read) =>
    SETTINGS.find(([name, section]) => read(name) !== undefined && section.test(read(name) as string))?.[0],

  locate(place) {
    const chosen = chooseInterpreter(place);
    const { status, stdout, stderr, error } = spawnSync(chosen, ["-B", "-c", DESCRIBE], {
      cwd: place.dir,
      encoding: "utf8",
    });
    const remedy = "Activate the project's virtual environment, or name its interpreter with --python PATH.";
    if (status !== 0)
      throw new UserError(`Cannot start Python as "${chosen}": ${error?.message ?? stderr.trim()}`, {
        remedy,
        cause: error,
      });
    const [python, pythonVersion, packages]: [string, string, string | null] = JSON.parse(
      stdout.trim().split("\n").at(-1) as string,
    );
    if (!packages)
      throw new UserError(`pytest is not installed for ${python}.`, { remedy: `Install it there. ${remedy}` });

    const installed = readdirSync(packages).filter((name) => /\.(dist-info|egg-info|pth)$/.test(name));
    const version = installed.map((name) => /^pytest-(\d.*)\.dist-info$/.exec(name)?.[1]).find(Boolean) ?? "";
    const { args: usual, nodeArgs } = place.invocation;
    // `python -m pytest` can import from the folder that it runs in, and `pytest` cannot.
    const isModule = nodeArgs.includes("-m");
    const flags = isModule ? nodeArgs.slice(0, nodeArgs.indexOf("-m")) : nodeArgs;
    const start = (isTrial: boolean): string[] =>
      isModule
        ? [...(isTrial ? [...flags, "-m"] : nodeArgs), "pytest"]
        : [...flags, join(packages, "pytest", "__main__.py")];
    const launch = (args: readonly string[], folders: readonly string[], env: Record<string, string>): Launch => ({
      program: python,
      args,
      env,
      searchPaths: {
        PYTHONPATH: folders.map((name) => besides(import.meta.url, name)).join(delimiter),
        PATH: dirname(python),
      },
    });
    // Every process must list the rows of a set in the same order.
    const sameOrder = { PYTHONHASHSEED: process.env.PYTHONHASHSEED ?? "0" };
    const isKnown = !version || /^[789]\./.test(version);
    return {
      label: `pytest ${version} on Python ${pythonVersion}`,
      stamp: () =>
        digest(
          pythonVersion,
          installed.map((name) => (name.endsWith(".pth") ? [name, statSync(join(packages, name)).size] : name)),
        ),
      isolatedBecause:
        process.platform !== "linux"
          ? "this system has no safe fork"
          : isKnown
            ? undefined
            : `the fast path knows pytest 7 to 9, not ${version}`,
      worker: () =>
        launch(
          [...flags, besides(import.meta.url, "redproof_worker.py"), isModule ? "module" : "program", ...usual],
          ["redirect"],
          sameOrder,
        ),
      observed: ({ log, args = [], isTrial = false, loadsSiblings }) =>
        launch([...start(isTrial), "-p", "redproof_observer", ...usual, ...args], ["redirect", "."], {
          [LOG_VARIABLE]: log,
          REDPROOF_LOADS_SIBLINGS: loadsSiblings ? "1" : "",
          ...(isTrial && sameOrder),
        }),
    };
  },
};
