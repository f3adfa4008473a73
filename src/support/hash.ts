import { hash } from "node:crypto";

/** A short, stable name for some values. */
export function digest(...parts: readonly unknown[]): string {
  return hash("sha1", JSON.stringify(parts), "hex").slice(0, 20);
}
