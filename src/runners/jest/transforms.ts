// Jest's own cache asks the transformer for a key, and ts-jest reads a whole program to give one. That takes each new
// process seconds. No file of a copy changes unseen, so its text is key enough.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../support/hash.ts";
import { settings } from "../inside/channel.ts";
import { isProjectFile } from "../inside/trial-loop.ts";
import { TRANSFORMS_FOLDER } from "../protocol.ts";

export interface Transformer {
  transform(filename: string, options: unknown, source?: string): unknown;
}

/** Shares what `transformer` makes of the project's files with the later workers of this copy. */
export function keepTransforms(transformer: Transformer, projectId: string | undefined): void {
  const transform = transformer.transform.bind(transformer);
  const folder = join(settings.home, TRANSFORMS_FOLDER);
  transformer.transform = (filename, options, source) => {
    if (source === undefined || !isProjectFile(filename)) return transform(filename, options, source);
    const path = join(folder, digest(projectId, filename, options, source));
    if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
    const result = transform(filename, options, source);
    mkdirSync(folder, { recursive: true });
    // A worker may be ended at any moment.
    writeFileSync(`${path}.part`, JSON.stringify(result));
    renameSync(`${path}.part`, path);
    return result;
  };
}
