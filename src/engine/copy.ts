import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Zone } from "../containment/containment.ts";
import type { ShellCommand } from "../containment/process.ts";
import { languageNameOf } from "../languages/index.ts";
import { FIND_PROBE } from "../languages/javascript/prelude.ts";
import { PROBE_HOME } from "../languages/text.ts";
import type { CommandLine } from "../project/command-lines.ts";
import type { Project } from "../project/project.ts";
import type { SwitchFile } from "../runners/inside/probe.ts";
import { SETTINGS_VARIABLE, type Settings, TRANSFORMS_FOLDER } from "../runners/protocol.ts";
import { writeSnapshot } from "../snapshot/snapshot.ts";
import { once } from "../support/collections.ts";
import { lstatIfThere } from "../support/paths.ts";
import { Signal } from "../support/signals.ts";
import type { Engine } from "./engine.ts";
import { OWN_FOLDERS, scriptCommand, snapshotEnvironment } from "./environment.ts";
import { FileCleaner, type LeftoverFiles } from "./file-cleaner.ts";
import { MARKER_VARIABLE } from "./processes.ts";

/** What a world holds: a state of the project, and instrumented text in place of some of its files. */
export interface WorldContent {
  readonly project: Project;
  readonly overlay: ReadonlyMap<string, string>;
  readonly siteCount: number;
  /** Its tests are the base's, which were written to pass. */
  readonly hasOldTests?: boolean | undefined;
  /** Default: `trusted` for the change, and `contained` for any other state. */
  readonly mode?: Zone["mode"] | undefined;
}

export function modeOf({ project, mode }: WorldContent, engine: Engine): Zone["mode"] {
  return mode ?? (project === engine.project ? "trusted" : "contained");
}

const asset = (path: string): string => JSON.stringify(fileURLToPath(new URL(`../runners/${path}`, import.meta.url)));

/** One copy of a world on disk, with the probe's files, a home and a temporary folder beside it. */
export class Copy {
  readonly content: WorldContent;
  readonly zone: Zone;
  readonly home: string;
  readonly root: string;
  readonly cleaner: FileCleaner;
  readonly ownsModules: boolean;
  /** A mutation is written into one of its files. */
  isEdited = false;
  readonly #env: Readonly<Record<string, string>>;
  /** The ignored files that it got from the checkout. */
  readonly #ignored: readonly string[];
  #preparedAt: number | undefined;
  #wasAltered = false;
  #count = 0;

  constructor(engine: Engine, content: WorldContent, leftoverFiles: LeftoverFiles) {
    const { repository } = engine.project.files;
    const base = engine.scratch.freshPath();
    this.content = content;
    this.zone = engine.containment.addZone(base);
    this.zone.mode = modeOf(content, engine);
    this.ownsModules = engine.copiesModules;
    this.#ignored = engine.extras().copied.map(({ path }) => path);
    this.home = join(base, "probe");
    this.root = join(base, "w", basename(repository.root) || "root");
    this.#env = { ...snapshotEnvironment(base, repository.root, this.root), [MARKER_VARIABLE]: engine.scratch.dir };

    const folders = once(() => {
      const paths = [...repository.submodules.pathsOf(content.project.files.tree), ...this.#ignored];
      const inProject = [...new Set([".", ...paths.map((path) => dirname(path))])];
      return [...OWN_FOLDERS, ...inProject.map((folder) => join(relative(base, this.root), folder))];
    });
    this.cleaner = new FileCleaner(base, folders, leftoverFiles);

    const home = JSON.stringify(this.home);
    mkdirSync(join(this.home, "trash"), { recursive: true });
    // In Jest's sandbox, `require` would put redproof's own module through the project's transforms.
    const load = `require("node:vm").runInThisContext("process").getBuiltinModule?.("module").createRequire(__filename) ?? require`;
    writeFileSync(
      join(this.home, "probe.cjs"),
      `module.exports = (${load})(${asset("inside/probe.js")}).attach(${home}, ${content.siteCount});`,
    );
    writeFileSync(
      join(this.home, "probe.py"),
      `__import__("runpy").run_path(${asset("pytest/redproof_probe.py")})["attach"](${home})`,
    );
    writeFileSync(join(this.home, "hits"), "");
    this.setSwitch({});

    const alarm = `\n;${this.#placed(FIND_PROBE)}.hit(${Signal.staleBuild});\n`;
    const tamperWithBuild = (path: string): string | false => {
      if (!engine.build.keepsOutputIn(content.project)) return false;
      return this.zone.mode !== "reference" && languageNameOf(path) === "javascript" && /js$/.test(path) ? alarm : "";
    };
    writeSnapshot(repository, this.root, {
      tree: content.project.files.tree,
      head: engine.project.files.tree,
      extras: engine.extras(),
      overlay: new Map([...content.overlay].map(([path, text]) => [path, this.#placed(text)])),
      tamperWithBuild,
      ownsModules: this.ownsModules,
    });
  }

  #placed(text: string): string {
    return text.replaceAll(PROBE_HOME, () => JSON.stringify(this.home));
  }

  /** The build and the set-up are over. What changes from now on is the work of tests. */
  notePrepared(): void {
    this.#preparedAt ??= Date.now();
  }

  /** Another suite's steps are about to run. What they write, until `notePrepared`, is no test's doing. */
  notePreparing(): void {
    this.#wasAltered = this.hasAlteredFiles();
    this.#preparedAt = undefined;
  }

  /** Whether tests have overwritten or deleted a file that the copy began with. */
  hasAlteredFiles(): boolean {
    const [since, { repository, tree }] = [this.#preparedAt, this.content.project.files];
    if (since === undefined || this.#wasAltered) return this.#wasAltered;
    const isAltered = (path: string, mustExist: boolean): boolean => {
      const stats = lstatIfThere(join(this.root, path));
      return stats ? stats.isFile() && stats.ctimeMs > since : mustExist;
    };
    return (
      [...repository.submodules.pathsOf(tree)].some((path) => isAltered(path, true)) ||
      this.#ignored.some((path) => isAltered(path, false))
    );
  }

  /** A short path for a socket or a log, that nothing else has. */
  freshPath(): string {
    return join(this.zone.folder, String(++this.#count));
  }

  /** A line of the test command of the package in `packageDir`, with the variables that it gets here. */
  command(line: CommandLine, worker?: Pick<Settings, "socket" | "isolate">): ShellCommand {
    const { files } = this.content.project;
    const settings = { home: this.home, root: this.root, original: files.repository.root, ...worker };
    // Workers start again and again, and each would compile the runner anew.
    const compiled = worker && { NODE_COMPILE_CACHE: join(this.home, "compiled") };
    const env = { ...this.#env, ...compiled, [SETTINGS_VARIABLE]: JSON.stringify(settings) };
    return scriptCommand(line, { root: this.root, files, env });
  }

  /** Sets the mutant for processes that start from now on. */
  setSwitch({ mutant, limits, emptiesTests }: SwitchFile): void {
    writeFileSync(join(this.home, "switch"), JSON.stringify({ mutant, limits, emptiesTests }));
  }

  write(path: string, text: string | Buffer): void {
    writeFileSync(join(this.root, path), typeof text === "string" ? this.#placed(text) : text);
    rmSync(join(this.home, TRANSFORMS_FOLDER), { recursive: true, force: true });
    // Python takes a file of the same size, written in the same second, for the same file.
    rmSync(join(this.root, dirname(path), "__pycache__"), { recursive: true, force: true });
  }

  /** Text from its processes, without the paths of the copy, the probe's part in a line, and stack frames. */
  readable(output: string): string {
    return output
      .replaceAll(`${this.root}/`, "")
      .replace(/^\s+(at .*|\^+)$\n?|hasattr\(__import__.*?__rp__\(\d+\);? ?/gm, "")
      .trim();
  }

  /** Removes what a worker has moved to `trash` in the probe's folder. */
  async emptyTrash(): Promise<void> {
    const trash = join(this.home, "trash");
    for (const name of await readdir(trash)) await rm(join(trash, name), { recursive: true, force: true });
  }

  remove(): void {
    rmSync(this.zone.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
