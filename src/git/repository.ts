import { hash } from "node:crypto";
import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join, resolve } from "node:path";
import { once } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { gitBytes, gitLine, gitList, runGit } from "./git.ts";
import { type Entry, Mode, type Tree } from "./tree.ts";

/** Never part of a tree unless tracked, even where no .gitignore says so. */
const ALWAYS_IGNORED = ["node_modules", ".venv", "__pycache__", ".pytest_cache", "**/.redproof/ledger.*"];
const EXCLUDES = ["--exclude-standard", ...ALWAYS_IGNORED.map((pattern) => `--exclude=${pattern}`)];
const MAX_KEPT_BYTES = 256_000_000;

/** Reads a repository's trees and files. Nothing here writes to it. */
export class Repository {
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly objectFormat: string;
  /** Contents by object id: a file that is edited during a run stays as it was first read. */
  readonly #contents = new Map<string, Buffer>();
  #keptBytes = 0;
  readonly #absentFromDisk = new Set<string>();

  constructor(cwd: string) {
    const asked = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
    const { ok, stdout, stderr } = runGit(cwd, ["rev-parse", ...asked]);
    if (!ok) {
      throw new UserError(`${cwd} is not in a git repository that can be read: ${stderr.replace(/^fatal: /, "")}`, {
        remedy: "Run redproof inside a repository, name one with -C DIR, or create one with git init.",
      });
    }
    const [root = "", gitDir = "", commonDir = "", objectFormat = ""] = String(stdout).split(/\r?\n/);
    this.root = resolve(root);
    this.gitDir = resolve(gitDir);
    this.commonDir = resolve(cwd, commonDir);
    this.objectFormat = objectFormat;
  }

  ask(...args: string[]): string | undefined {
    return gitLine(this.root, args);
  }

  /** The files of a commit; none before the first commit. */
  treeOf(commit: string | undefined): Tree {
    const rows = commit ? gitList(this.root, ["ls-tree", "-r", "-z", "--full-tree", commit]) : [];
    return new Map(rows.map((row) => splitRow(row, ([mode = "", , oid = ""]) => ({ mode, oid }))));
  }

  readonly #indexRows = once(() =>
    gitList(this.root, ["ls-files", "--stage", "-v", "-z"]).map((row) =>
      splitRow(row, ([tag = "", mode = "", oid = ""]) => ({ tag, mode, oid })),
    ),
  );

  index(): Tree {
    const conflicted = this.#indexRows().find(([, { tag }]) => tag === "M");
    if (conflicted) {
      throw new UserError(`${conflicted[0]} has unresolved conflicts.`, {
        remedy: "Resolve them, and stage the file.",
      });
    }
    const tree = new Map<string, Entry>(this.#indexRows());
    // `git add -N` leaves an entry that no commit would hold.
    for (const path of gitList(this.root, ["diff-files", "--name-only", "-z", "--diff-filter=A"])) tree.delete(path);
    return tree;
  }

  /** The files on disk that git does not ignore, tracked or not. */
  readonly workingTree = once((): Tree => {
    const tree = new Map<string, Entry>(this.#indexRows());
    const unwatched = new Set(this.#indexRows().flatMap(([path, { tag }]) => (tag === "H" ? [] : [path])));
    const untrackedOrEdited = gitList(this.root, ["ls-files", "--others", "--modified", "-z", ...EXCLUDES]);
    const toHash: [path: string, mode: string][] = [];
    for (const path of new Set([...untrackedOrEdited, ...unwatched])) {
      const stats = lstatIfThere(join(this.root, path));
      if (stats?.isFile()) toHash.push([path, stats.mode & 0o100 ? Mode.executable : Mode.file]);
      else if (stats?.isSymbolicLink()) tree.set(path, this.#linkEntry(path));
      else if (!stats && /^s$/i.test((tree.get(path) as { tag?: string })?.tag ?? "")) this.#absentFromDisk.add(path);
      else if (tree.get(path)?.mode !== Mode.submodule) tree.delete(path);
    }
    if (toHash.length === 0) return tree;
    const quoted = toHash.map(([path]) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`);
    const oids = String(gitBytes(this.root, ["hash-object", "--stdin-paths"], quoted.join(""))).split(/\r?\n/);
    for (const [i, [path, mode]] of toHash.entries()) tree.set(path, { mode, oid: oids[i] as string });
    return tree;
  });

  #linkEntry(path: string): Entry {
    const target = Buffer.from(readlinkSync(join(this.root, path)));
    const oid = hash(this.objectFormat, Buffer.concat([Buffer.from(`blob ${target.length}\0`), target]));
    this.#contents.set(oid, target);
    return { mode: Mode.link, oid };
  }

  /** Ignored files and folders; a folder's name ends in a slash. */
  readonly ignored = once(() =>
    gitList(this.root, ["ls-files", "--others", "--ignored", "--directory", "-z", ...EXCLUDES]),
  );

  read(tree: Tree, path: string): Buffer {
    const [[, bytes]] = [...this.readAll(tree, [path])] as [[string, Buffer]];
    return bytes;
  }

  /** From the disk where it holds the same content, so that checkout filters such as LFS apply; else from git. */
  *readAll(tree: Tree, paths: Iterable<string>): Generator<[path: string, bytes: Buffer]> {
    const stored: [string, string][] = [];
    for (const path of paths) {
      const { oid, mode } = tree.get(path) as Entry;
      const kept = this.#contents.get(oid);
      const isOnDisk =
        this.workingTree().get(path)?.oid === oid && mode !== Mode.link && !this.#absentFromDisk.has(path);
      if (kept) yield [path, kept];
      else if (isOnDisk) yield [path, this.#keep(oid, readFileSync(join(this.root, path)))];
      else stored.push([path, oid]);
    }
    if (stored.length === 0) return;

    const batch = gitBytes(this.root, ["cat-file", "--batch"], stored.map(([, oid]) => `${oid}\n`).join(""));
    let at = 0;
    for (const [path, oid] of stored) {
      const start = batch.indexOf("\n", at) + 1;
      const size = Number(batch.toString("latin1", at, start).split(" ")[2]);
      if (Number.isNaN(size)) {
        throw new UserError(`This clone lacks the content of ${path} (${oid}).`, {
          remedy: "Fetch it with git fetch.",
        });
      }
      yield [path, this.#keep(oid, batch.subarray(start, start + size))];
      at = start + size + 1;
    }
  }

  #keep(oid: string, bytes: Buffer): Buffer {
    if (this.#keptBytes + bytes.length < MAX_KEPT_BYTES) {
      this.#contents.set(oid, bytes);
      this.#keptBytes += bytes.length;
    }
    return bytes;
  }

  /** Whether git would ignore any of these paths, which need not exist. */
  ignores(paths: readonly string[]): boolean {
    return runGit(this.root, ["check-ignore", "--", ...paths]).ok;
  }

  /** Whether a file on disk that git does not ignore, among `globs`, has a line that the POSIX pattern matches. */
  contains(pattern: string, globs: readonly string[]): boolean {
    return runGit(this.root, ["grep", "--untracked", "--no-recurse-submodules", "-qIE", "-e", pattern, "--", ...globs])
      .ok;
  }

  /** Those of `paths` that .gitattributes marks as generated. */
  generated(paths: readonly string[]): Set<string> {
    const args = ["check-attr", "-z", "--stdin", "linguist-generated"];
    const answer = String(gitBytes(this.root, args, paths.join("\0"))).split("\0");
    return new Set(answer.filter((_, i) => i % 3 === 0 && /^(set|true)$/.test(answer[i + 2] ?? "")));
  }
}

function splitRow<T>(row: string, read: (fields: string[]) => T): [path: string, value: T] {
  const tab = row.indexOf("\t");
  return [row.slice(tab + 1), read(row.slice(0, tab).split(" "))];
}

/** A path is also missing when one of its folders has become a file. */
function lstatIfThere(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
