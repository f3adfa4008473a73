import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { once } from "./collections.ts";

const require = createRequire(import.meta.url);

export const version = once((): string => require("../../package.json").version);

/** A hash of redproof's own source, written by the build. */
export const buildId = once((): string => readFileSync(require.resolve("#build-id"), "utf8"));
