import type { Repository } from "../git/repository.ts";
import { isRegularFile, type Tree } from "../git/tree.ts";
import type { TextFile } from "../languages/language.ts";
import { decode } from "../languages/text.ts";

/** The files of one tree, as text. */
export class Files {
  readonly repository: Repository;
  readonly tree: Tree;

  constructor(repository: Repository, tree: Tree) {
    this.repository = repository;
    this.tree = tree;
  }

  has(path: string): boolean {
    return isRegularFile(this.tree.get(path));
  }

  /** For searching and for settings: never fails on bytes that are not text. */
  readonly text = (path: string): string | undefined =>
    this.has(path) ? new TextDecoder().decode(this.repository.read(this.tree, path)) : undefined;

  /** For parsing. */
  code(path: string): TextFile {
    return decode(path, this.repository.read(this.tree, path));
  }

  /** Fetches many files with one call to git, ahead of reading them one by one. */
  preload(paths: readonly string[]): void {
    Array.from(
      this.repository.readAll(
        this.tree,
        paths.filter((path) => this.has(path)),
      ),
    );
  }
}
