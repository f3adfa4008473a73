import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { pathWithin } from "../support/paths.ts";

/** What git tells a hook about the repository, and what would make a runner take itself for another's child. */
const WITHHELD =
  /^(GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|CONFIG_PARAMETERS|QUARANTINE_PATH|REFLOG_ACTION|AUTHOR_DATE|EDITOR)|GITHEAD_\w+|(REDPROOF|GOVERNOR)_\w+|GITHUB_(STEP_SUMMARY|OUTPUT|ENV|TOKEN)|NODE_TEST_CONTEXT|NODE_V8_COVERAGE|VITEST(_\w+_ID|_MODE)?|JEST_WORKER_ID|PYTEST_CURRENT_TEST)$/;

/** Tools that find their installations under the home folder, and the variable that tells each where to look. */
const INSTALLED_AT_HOME = {
  PYTHONUSERBASE: ".local",
  PYENV_ROOT: ".pyenv",
  ASDF_DATA_DIR: ".asdf",
  VOLTA_HOME: ".volta",
  RUSTUP_HOME: ".rustup",
  COREPACK_HOME: ".cache/node/corepack",
  PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
};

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

/** PATH as `npm test` would set it in `dir`. */
export function pathWithBinaries(root: string, dir: string): string {
  return [join(dir, "node_modules", ".bin"), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
}

/** The environment of everything that runs in a snapshot, with a home and a temporary folder under `base`. */
export function snapshotEnvironment(base: string, checkout: string, snapshot: string): Record<string, string> {
  const [home, tmp] = [join(base, "home"), join(base, "tmp")];
  for (const dir of OWN_FOLDERS) mkdirSync(join(base, dir), { recursive: true });
  if (existsSync(join(homedir(), ".gitconfig"))) copyFileSync(join(homedir(), ".gitconfig"), join(home, ".gitconfig"));

  const installed = Object.entries(INSTALLED_AT_HOME).map(([name, dir]) => [name, join(homedir(), dir)] as const);
  const env = { ...Object.fromEntries(installed.filter(([, dir]) => existsSync(dir))), ...inheritedEnvironment() };
  for (const name of ["PYTHONPATH", "NODE_PATH"]) {
    const moved = env[name]?.split(delimiter).map((dir) => {
      const inner = pathWithin(checkout, dir);
      return inner === undefined ? dir : join(snapshot, inner);
    });
    if (moved) env[name] = moved.join(delimiter);
  }
  for (const name of Object.keys(env)) if (/^XDG_\w+_HOME$/.test(name)) delete env[name];
  return { ...env, HOME: home, USERPROFILE: home, TMPDIR: tmp, TMP: tmp, TEMP: tmp };
}
