import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../support/hash.ts";
import type { Extras } from "./ignored.ts";

/** Reading more would take longer than most cached runs do. */
const MAX_BYTES_READ = 20e6;

/** Changes whenever a file does that a snapshot gets from outside the tree. In a new clone it stays the same. */
export function stampOfExtras(root: string, { copied, linked, links }: Extras): string {
  const files = [...copied.map(({ path }) => path), ...links].flatMap((path) => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    return stats?.isFile() ? { path, stats } : [];
  });
  let bytes = 0;
  const stamps = files
    .sort((a, b) => a.stats.size - b.stats.size)
    .map(({ path, stats: { size, mtimeMs } }) => {
      bytes += size;
      return `${path} ${size} ${bytes > MAX_BYTES_READ ? mtimeMs : hash("sha1", readFileSync(join(root, path)))}`;
    });
  return digest(stamps.sort(), linked, links);
}
