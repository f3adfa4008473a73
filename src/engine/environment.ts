import { copyFileSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, sep } from "node:path";
import type { ShellCommand } from "../containment/process.ts";
import type { CommandLine } from "../project/command-lines.ts";
import type { Files } from "../project/files.ts";
import { scriptVariables } from "../project/manifest.ts";
import { IS_POSIX, quote } from "../scripts/shell.ts";
import { foldersUpFrom, pathWithin } from "../support/paths.ts";

/** What git tells a hook about the repository, and what would make a runner take itself for another's child. */
const WITHHELD =
  /^(GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|CONFIG_PARAMETERS|QUARANTINE_PATH|REFLOG_ACTION|AUTHOR_DATE|EDITOR)|GITHEAD_\w+|(REDPROOF|GOVERNOR)_\w+|GITHUB_(STEP_SUMMARY|OUTPUT|ENV|PATH|STATE|TOKEN)|npm_(package|lifecycle)_\w+|npm_config_local_prefix|NODE_TEST_CONTEXT|NODE_V8_COVERAGE|VITEST(_\w+_ID|_MODE)?|JEST_WORKER_ID|PYTEST_CURRENT_TEST)$/;

/** Tools that find their installations under the home folder, and the variable that tells each where to look. */
const INSTALLED_AT_HOME = {
  PYENV_ROOT: ".pyenv",
  ASDF_DATA_DIR: ".asdf",
  VOLTA_HOME: ".volta",
  RUSTUP_HOME: ".rustup",
  COREPACK_HOME: ".cache/node/corepack",
  PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
};

/** Python works out where a user's packages are from the home folder, in a way that differs by system and build. */
const PYTHON_USER_FOLDERS = [".local/lib", "Library/Python"];

/** Package managers must neither install nor look for updates inside a snapshot. */
const NO_INSTALLING = {
  npm_config_update_notifier: "false",
  pnpm_config_verify_deps_before_run: "false",
  pnpm_config_pm_on_fail: "ignore",
  UV_NO_SYNC: "1",
};

/** pnpm 10 would download the version that the project pins into each new home. npm warns of this variable. */
const NO_PNPM_DOWNLOAD = { npm_config_manage_package_manager_versions: "false" };

/** The folders beside a snapshot in which programs keep their files. */
export const OWN_FOLDERS = ["tmp", "home", "home/.cache", "home/.config", "home/.local/share", "home/.local/state"];

export function inheritedEnvironment(): Record<string, string> {
  // The key of the model, under whichever name.
  const key = process.env.REDPROOF_MODEL_KEY || undefined;
  const entries = Object.entries(process.env).filter(
    (entry): entry is [string, string] => !WITHHELD.test(entry[0]) && entry[1] !== key,
  );
  return Object.fromEntries(entries);
}

interface ScriptPlace {
  /** Of the checkout or of a snapshot. */
  readonly root: string;
  readonly files: Files;
  readonly env: Readonly<Record<string, string>>;
}

/** A line with the variables, the PATH and the shell that a package manager would give it. */
export function scriptCommand(
  { line, dir, packageDir = dir }: CommandLine,
  { root, files, env }: ScriptPlace,
): ShellCommand {
  const cwd = join(root, dir);
  const binaries = foldersUpFrom(join(root, packageDir))
    .filter((each) => pathWithin(dirname(root), each) !== undefined)
    .map((each) => join(each, "node_modules", ".bin"));
  const PATH = [...binaries, env.PATH ?? env.Path, dirname(process.execPath)].join(delimiter);
  const variables = scriptVariables(files, packageDir);
  const shell = IS_POSIX && variables.npm_config_script_shell;
  return {
    line: shell ? `exec ${quote(shell)} -c ${quote(line)}` : line,
    cwd,
    env: { ...env, ...variables, PATH, PWD: cwd, INIT_CWD: cwd },
  };
}

/** A variable's value with each path into the checkout leading into the snapshot, but those of installed programs. */
function moved(value: string, checkout: string, snapshot: string): string {
  const [first = "", ...rest] = value.split(checkout);
  return rest.reduce((text, after) => {
    const isWhole = !/[\w.-]$/.test(text) && !/^[^\\/:;\s"']/.test(after);
    const inner = /^[^:;\s"']*/.exec(after)?.[0] ?? "";
    const isInstalled = inner
      .split(sep)
      .some((_, i, parts) => existsSync(join(checkout, ...parts.slice(0, i + 1), "pyvenv.cfg")));
    return text + (isWhole && !isInstalled ? snapshot : checkout) + after;
  }, first);
}

/** The environment of everything that runs in a snapshot, with a home and a temporary folder under `base`. */
export function snapshotEnvironment(base: string, checkout: string, snapshot: string): Record<string, string> {
  const [home, tmp] = [join(base, "home"), join(base, "tmp")];
  for (const dir of OWN_FOLDERS) mkdirSync(join(base, dir), { recursive: true });
  if (existsSync(join(homedir(), ".gitconfig"))) copyFileSync(join(homedir(), ".gitconfig"), join(home, ".gitconfig"));

  const installed = Object.entries(INSTALLED_AT_HOME).map(([name, dir]) => [name, join(homedir(), dir)] as const);
  const env = { ...Object.fromEntries(installed.filter(([, dir]) => existsSync(dir))), ...inheritedEnvironment() };
  for (const [name, value] of Object.entries(env)) env[name] = moved(value, checkout, snapshot);
  for (const folder of PYTHON_USER_FOLDERS.filter((each) => existsSync(join(homedir(), each)))) {
    mkdirSync(dirname(join(home, folder)), { recursive: true });
    symlinkSync(join(homedir(), folder), join(home, folder), "junction");
  }
  for (const name of Object.keys(env)) if (/^XDG_\w+_HOME$/.test(name)) delete env[name];
  if (existsSync(join(checkout, "pnpm-lock.yaml"))) Object.assign(env, NO_PNPM_DOWNLOAD);
  // Under npm the user's own cache is named in the environment, and each run of npm would thin out the logs in it.
  env.npm_config_logs_dir = join(home, ".npm", "_logs");
  return { ...env, ...NO_INSTALLING, HOME: home, USERPROFILE: home, TMPDIR: tmp, TMP: tmp, TEMP: tmp };
}
