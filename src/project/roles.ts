import { posix } from "node:path";
import { languageNameOf } from "../languages/index.ts";
import { withoutQuoted } from "../languages/quoted.ts";
import { RUNNER_MODULES, RUNNERS } from "../runners/index.ts";
import { once } from "../support/collections.ts";

/**
 * - `test`: defines tests, or is named as if it did.
 * - `support`: the rest of the tests' side: helpers, mocks, fixtures, snapshots, runner settings, manifests.
 * - `source`: the code under test.
 * - `aside`: code in scripts, examples, docs or benchmarks. It is source only if a test loads it.
 * - `data`: anything else that code might read.
 * - `prose`: what no test is expected to read.
 */
export type Role = "test" | "support" | "source" | "aside" | "data" | "prose";

const TEST_NAME = /(^|\/)([^/]+[._-](test|spec)\.[^/.]+|test[-_][^/]+|tests?\.[^/.]+)$/;
const CERTAIN_TEST_NAME = /\.(test|spec)\.\w+$|(^|\/)test[-_](util|helper|setup)[^/]*$/;
const HAS_TESTS =
  /^\s*((await )?(describe|it|test|suite)[.(]|(async )?def test|class \w*Test)|\bassert[.(]|^import (pytest|unittest)/m;
const TEST_FOLDER = /(^|\/)(tests?|__tests?__|spec)\//;
const SUPPORT_FOLDER = /(^|\/)(__(mocks|snapshots|fixtures)__|e2e|cypress|test[-_]?(data|utils|helpers))\//;
const SUPPORT_NAME =
  /(^|\/)(conftest\.py|setup[-.]?[tT]ests?\.\w+|(jest|vitest)[.-][^/]+)$|\.(snap|snapshot|ambr|test-d\.tsx?)$/;
const COMPILER_SETTINGS = /(^|\/)(babel\.config\.\w+|\.(babelrc|swcrc)(\.\w+)?|[tj]sconfig[^/]*\.json)$/;
const MANIFEST =
  /(^|\/)(package(-lock)?\.json|(yarn|bun|uv|poetry|pdm|Pipfile)\.lockb?|pnpm-(lock|workspace)\.yaml|pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements[^/]*\.txt)$/;
const ASIDE_FOLDER = /(^|\/)(scripts|examples?|docs?|bench(marks?)?|playground|\.[^/]+)\//;
const BUILD_OUTPUT = /(^|\/)(node_modules|vendor|_vendor|dist|\.yarn)\/|^(build|out|coverage)\/|\.min\.js$/;
const TOOL_SETTINGS =
  /(^|\/)(\.[^/]+|[^/]+\.(conf(ig)?|stories|bench)\.[cm]?[jt]sx?|[gG](runt|ulp)file\.\w+|(noxfile|manage|versioneer)\.py)$/;
const PROSE =
  /\.(md|mdx|rst|adoc)$|\.d\.[cm]?ts$|\.pyi$|^\.(github|redproof|governor|husky|vscode|changeset)\/|(^|\/)(LICEN[SC]E|CHANGE|AUTHORS|NOTICE)[^/]*$|(^|\/)\.git[^/]+$/;

const DEFINES_TESTS = /^(describe|it|test|suite)(\.\w+)*\s*\(\s*["'`]|^(async )?def test_/m;
const IMPORTED = /^(?:import (?!type\b)[^;"']*|.*\brequire\()["']([^"']+)["']|^(?:lazy )?(?:import|from) (\w+)/gm;

/** The runner, or library for tests, that a file imports. */
function runnerImportedBy(text: string): string | undefined {
  const names = [...text.matchAll(IMPORTED)].map(([, script, python]) => script ?? python ?? "");
  return names.find((name) => RUNNER_MODULES.includes(name) || name.startsWith("@testing-library/"));
}

export function isManifest(path: string): boolean {
  return MANIFEST.test(path);
}

/** Whether the file can decide which tests a runner runs. */
export function isRunnerSetting(path: string): boolean {
  const name = posix.basename(path);
  return (
    /^(package\.json|pyproject\.toml|setup\.cfg)$/.test(name) ||
    RUNNERS.some(({ settingsFiles }) => settingsFiles?.test(name))
  );
}

export function isNamedAsTest(path: string): boolean {
  return TEST_NAME.test(path) && !/test[-_](util|helper|setup)/.test(path);
}

export function looksLikeTest(path: string): boolean {
  return TEST_NAME.test(path) || TEST_FOLDER.test(path);
}

export function isAside(path: string): boolean {
  return ASIDE_FOLDER.test(path) && !/(^|\/)(src|lib|app)\//.test(path.slice(0, path.search(ASIDE_FOLDER) + 1));
}

export interface RoleHints {
  text(): string;
  isGenerated(): boolean;
  /** Whether a folder that is named as the tests' holds source. */
  holdsSource(folder: string): boolean;
  /** Whether the project ships code built on this package, as a plugin for a runner does. */
  extends(runnerPackage: string): boolean;
}

/** A file's role by convention. Its text is read only where its path leaves doubt. */
export function conventionalRole(path: string, hints: RoleHints): Role {
  const isCode = languageNameOf(path) !== undefined;
  const ownCode = once(() => withoutQuoted({ path, text: hints.text() }));
  // Most files need no parsing, since not even their whole text has what is looked for.
  const inCode = <T>(find: (text: string) => T): T => find(hints.text()) && find(ownCode());
  const has = (pattern: RegExp): boolean => inCode((text) => pattern.test(text));
  if (SUPPORT_NAME.test(path) && !TEST_NAME.test(path)) return "support";
  // A name such as test.ts or ab_test.py can be source as well.
  if (isCode && TEST_NAME.test(path) && (CERTAIN_TEST_NAME.test(path) || has(HAS_TESTS))) return "test";
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  const isOfTests = (folder: string): boolean =>
    TEST_FOLDER.test(`${posix.basename(folder)}/`) && !hints.holdsSource(folder);
  if (TEST_FOLDER.test(path) && folders.some(isOfTests)) return isCode ? "test" : "support";
  if (SUPPORT_FOLDER.test(path) || isRunnerSetting(path) || COMPILER_SETTINGS.test(path) || MANIFEST.test(path))
    return "support";
  if (PROSE.test(path) || (!isCode && /^docs?\//.test(path))) return "prose";
  if (!isCode || BUILD_OUTPUT.test(path) || (TOOL_SETTINGS.test(path) && !/(^|\/)src\/.*\.config\./.test(path)))
    return "data";

  if (/^\s*(\/\/|\/?\*|#).*@generated\b/m.test(hints.text().slice(0, 2000)) || hints.isGenerated()) return "data";
  if (has(DEFINES_TESTS) && !path.endsWith(".py")) return "test";
  const runnerPackage = inCode(runnerImportedBy);
  if (runnerPackage && !hints.extends(runnerPackage)) return has(DEFINES_TESTS) ? "test" : "support";
  return isAside(path) ? "aside" : "source";
}
