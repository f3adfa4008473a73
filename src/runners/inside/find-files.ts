import { readdirSync } from "node:fs";
import { join } from "node:path";

/** The files under a folder, from that folder and with forward slashes, outside node_modules and hidden folders. */
export function filesUnder(root: string, dir = ""): string[] {
  return readdirSync(join(root, dir), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === "node_modules" || entry.name.startsWith(".")) return [];
    return entry.isDirectory() ? filesUnder(root, `${dir}${entry.name}/`) : [dir + entry.name];
  });
}
