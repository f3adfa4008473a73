// A mutant can keep a loop going in a file that is out of scope. With no steps counted there, only the clock would end it.
import { posix } from "node:path";
import type { Instrumenter, Source } from "../engine/instrument.ts";
import { UnreadableFile } from "../languages/text.ts";
import type { Project } from "../project/project.ts";

/** A loop over a collection ends with it. */
const OPEN_LOOP = /^[ \t]*(\} )?(while\b.*[:{)]|for\s*\(.*;.*;)/m;
/** Each has to be parsed before any test can start. */
const MAX_FILES = 10;

function moduleNameOf(path: string): string {
  const { name, dir } = posix.parse(path);
  return /^(index|__init__)$/.test(name) && dir ? posix.basename(dir) : name;
}

/** Counts steps in the files with such loops that name a file in scope, or that one names. */
export async function fuelNearbyLoops(project: Project, instrumenter: Instrumenter): Promise<void> {
  const { files } = project;
  const inScope = [...instrumenter.sources.values()];
  const others = project.sources((path) => !instrumenter.sources.has(path));
  files.preload(others);
  const isNearby = (path: string): boolean => {
    const text = files.text(path) ?? "";
    const isLinked = (source: Source): boolean =>
      source.text.includes(moduleNameOf(path)) || text.includes(moduleNameOf(source.path));
    return OPEN_LOOP.test(text) && inScope.some(isLinked);
  };
  for (const path of others.values().filter(isNearby).take(MAX_FILES)) {
    try {
      await instrumenter.addFuel(files.code(path));
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
    }
  }
}
