import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes a module for a runner to load by path. Under node_modules it is loaded as it is, without the project's transforms. */
export function writeStub(name: string, code: string): string {
  const dir = join(process.cwd(), "node_modules", ".redproof");
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, name), code);
  return join(dir, name);
}
