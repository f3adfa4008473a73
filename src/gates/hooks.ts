import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Repository } from "../git/repository.ts";

export const HOOKS = {
  "pre-commit": "gate commit",
  "pre-merge-commit": "gate commit --merge",
  "pre-push": "gate push",
} as const;
export type HookName = keyof typeof HOOKS;
export const HOOK_NAMES = Object.keys(HOOKS) as HookName[];

const MARK = "# Written by `redproof install`, and removed by `redproof uninstall`.";
const CLI = fileURLToPath(new URL("../cli/main.js", import.meta.url));
export const LAUNCHER = '"$(git rev-parse --git-common-dir)/redproof/launch"';

/** The same on every machine, so that a team can commit it. */
function hookScript(name: HookName): string {
  return `#!/bin/sh
${MARK}
launcher=${LAUNCHER}
if [ ! -f "$launcher" ]; then
  echo "redproof is not installed in this clone, so its gates were skipped (run: redproof install)." >&2
  exit 0
fi
exec sh "$launcher" ${HOOKS[name]}
`;
}

function launcherScript(): string {
  const quoted = (path: string): string => `'${path.replaceAll("\\", "/").replaceAll("'", "'\\''")}'`;
  return `#!/bin/sh
${MARK}
node=${quoted(process.execPath)}
cli=${quoted(CLI)}
[ -x "$node" ] || node=node
[ -f "$cli" ] || cli=node_modules/redproof/dist/cli/main.js
if [ ! -f "$cli" ]; then
  echo "GATE_UNAVAILABLE: redproof is no longer where it was installed from. Install it again, or delete $0." >&2
  exit 2
fi
exec "$node" "$cli" "$@"
`;
}

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** A repository's hooks folder, and who has written what in it. */
export class Hooks {
  readonly dir: string;
  readonly #root: string;
  readonly #launcher: string;

  constructor(repository: Repository) {
    this.#root = repository.root;
    this.dir = resolve(repository.root, repository.ask("rev-parse", "--git-path", "hooks") ?? "");
    this.#launcher = join(repository.commonDir, "redproof", "launch");
  }

  /** The tool that writes this hook, if one does. */
  managerOf(name: HookName): "husky" | "lefthook" | "pre-commit" | undefined {
    const text = read(join(this.dir, name));
    if (basename(dirname(this.dir)) === ".husky" || text.includes("husky")) return "husky";
    return text.includes("lefthook") ? "lefthook" : text.includes("pre-commit.com") ? "pre-commit" : undefined;
  }

  stateOf(name: HookName): "absent" | "ours" | "calls-us" | "foreign" {
    const path = join(this.dir, name);
    if (read(path).includes(MARK)) return "ours";
    const manager = this.managerOf(name);
    if (!manager && !existsSync(path)) return "absent";
    const settings = {
      husky: [`.husky/${name}`],
      lefthook: ["lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml"],
      "pre-commit": [".pre-commit-config.yaml"],
    };
    const texts = [path, ...(manager ? settings[manager] : []).map((file) => join(this.#root, file))].map(read);
    return texts.some((text) => new RegExp(`^[^#\\n]*redproof.* ${HOOKS[name]}`, "m").test(text))
      ? "calls-us"
      : "foreign";
  }

  get hasLauncher(): boolean {
    return existsSync(this.#launcher);
  }

  #writeScript(path: string, text: string): void {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    chmodSync(path, 0o755);
  }

  writeLauncher(): void {
    this.#writeScript(this.#launcher, launcherScript());
  }

  write(name: HookName): void {
    this.#writeScript(join(this.dir, name), hookScript(name));
  }

  /** Gives the hooks that it removed. */
  removeOurs(): HookName[] {
    const ours = HOOK_NAMES.filter((name) => this.stateOf(name) === "ours");
    for (const path of [...ours.map((name) => join(this.dir, name)), this.#launcher]) rmSync(path, { force: true });
    return ours;
  }
}
