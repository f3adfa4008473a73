import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";

/** Gives a snapshot a git directory of its own, which borrows the checkout's objects and can change nothing there. */
export function lendHistory({ gitDir, commonDir, objectFormat }: Repository, snapshot: string): void {
  const own = join(snapshot, ".git");
  mkdirSync(join(own, "objects", "info"), { recursive: true });
  writeFileSync(join(own, "objects", "info", "alternates"), `${join(commonDir, "objects")}\n`);

  const copy = (from: string, name: string): void => {
    if (existsSync(join(from, name))) cpSync(join(from, name), join(own, name), { recursive: true });
  };
  for (const name of ["refs", "packed-refs", "reftable", "shallow"]) copy(commonDir, name);
  for (const name of ["HEAD", "index"]) copy(gitDir, name);

  const storage = existsSync(join(commonDir, "reftable")) ? "\trefStorage = reftable\n" : "";
  const extensions = `[extensions]\n\tobjectFormat = ${objectFormat}\n${storage}`;
  writeFileSync(join(own, "config"), `[core]\n\trepositoryFormatVersion = 1\n${extensions}`);
}
