import {
  appendFileSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Repository } from "../git/repository.ts";
import { Mode, type Tree } from "../git/tree.ts";
import { pathWithin } from "../support/paths.ts";
import { link, linkModules, linkOuterModules } from "./dependencies.ts";
import { lendHistory } from "./history.ts";
import type { Extras } from "./ignored.ts";

export interface Contents {
  readonly tree: Tree;
  readonly extras: Extras;
  /** Text that replaces a file of the tree, or adds one. */
  readonly overlay: ReadonlyMap<string, string>;
  /** Text to append to an ignored build output; with `false`, it is left out. */
  tamperWithBuild(path: string): string | false;
}

/** Writes a private copy of a tree to `root`, with the checkout's dependencies linked in. */
export function writeSnapshot(repository: Repository, root: string, contents: Contents): void {
  const { tree, extras, overlay } = contents;
  const made = new Set<string>();
  const place = (path: string): string => {
    const full = join(root, path);
    if (!made.has(dirname(full))) mkdirSync(dirname(full), { recursive: true });
    made.add(dirname(full));
    return full;
  };
  const write = (path: string, content: string | Buffer): void =>
    writeFileSync(place(path), content, { mode: tree.get(path)?.mode === Mode.executable ? 0o755 : 0o644 });

  /** A link into the checkout leads into the snapshot instead. */
  const copyLink = (path: string, written: string): void => {
    const target = resolve(repository.root, dirname(path), written);
    const inner = pathWithin(repository.root, target);
    symlinkSync(inner === undefined ? target : join(root, inner), place(path));
  };

  mkdirSync(root, { recursive: true });
  const plain = [...tree.keys()].filter((path) => !overlay.has(path) && tree.get(path)?.mode !== Mode.submodule);
  for (const [path, bytes] of repository.readAll(tree, plain)) {
    if (tree.get(path)?.mode !== Mode.link) write(path, bytes);
    else copyLink(path, String(bytes));
  }
  for (const [path, text] of overlay) write(path, text);

  for (const { path, isBuildOutput } of extras.copied) {
    const addition = isBuildOutput ? contents.tamperWithBuild(path) : "";
    if (addition === false || tree.has(path) || overlay.has(path)) continue;
    copyFileSync(join(repository.root, path), place(path), constants.COPYFILE_FICLONE);
    if (addition) appendFileSync(place(path), addition);
  }
  for (const path of extras.links) copyLink(path, readlinkSync(join(repository.root, path)));
  for (const path of extras.linked) if (!existsSync(place(path))) link(join(repository.root, path), place(path));
  for (const path of extras.modules) linkModules(join(repository.root, path), join(root, path), repository.root, root);
  linkOuterModules(repository.root, root);
  lendHistory(repository, root);
}
