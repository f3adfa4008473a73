import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { pathWithin } from "../support/paths.ts";

/** Where runners and bundlers keep caches. A link to one would let them write into the checkout. */
const CACHE = /^\.(cache|vite|vitest|tmp|redproof)/;

export function link(target: string, path: string): void {
  // Junctions need no privilege on Windows; elsewhere the type is ignored.
  symlinkSync(target, path, "junction");
}

/**
 * Makes `copy` a folder of links to the entries of `modules`. A link to the folder as a whole would let workspace
 * packages, which are themselves links into the checkout, load the original code.
 */
export function linkModules(modules: string, copy: string, checkout: string, snapshot: string): void {
  mkdirSync(copy, { recursive: true });
  for (const entry of readdirSync(modules, { withFileTypes: true })) {
    const [from, to] = [join(modules, entry.name), join(copy, entry.name)];
    if (CACHE.test(entry.name) || existsSync(to)) continue;
    if (entry.isDirectory() && (entry.name.startsWith("@") || entry.name === ".bin")) {
      linkModules(from, to, checkout, snapshot);
    } else if (!entry.isSymbolicLink()) {
      link(from, to);
    } else if (existsSync(from)) {
      const inner = pathWithin(checkout, realpathSync.native(from));
      link(inner === undefined || inner.split(sep).includes("node_modules") ? from : join(snapshot, inner), to);
    }
  }
}

/** Node also looks for packages in the folders above a checkout. */
export function linkOuterModules(checkout: string, snapshot: string): void {
  for (let dir = dirname(checkout); dir !== dirname(dir); dir = dirname(dir)) {
    const modules = join(dir, "node_modules");
    if (!existsSync(modules)) continue;
    linkModules(modules, join(dirname(snapshot), "node_modules"), checkout, snapshot);
  }
}
