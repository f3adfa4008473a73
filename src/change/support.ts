// A test can be dropped or weakened with its own file untouched: through a fixture, a helper, a mock or a setting.
import { posix } from "node:path";
import { languageNameOf } from "../languages/index.ts";
import type { SupportPart } from "../languages/language.ts";
import type { ImportGraph } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { isManifest, isNamedAsTest, isRunnerSetting } from "../project/roles.ts";
import { parseTests } from "../project/written-tests.ts";
import { without } from "../support/collections.ts";
import { folderOf, isInside } from "../support/paths.ts";
import { documentAt } from "./documents.ts";

const COMPILER_SETTINGS = /(^|\/)(babel\.config\.\w+|\.(babelrc|swcrc)(\.\w+)?)$/;

/** The part of a manifest, or of a compiler's settings, that can change which tests run or what they load. */
function settingsIn(project: Project, path: string): unknown {
  const { files } = project;
  const [name, text = ""] = [posix.basename(path), files.text(path)];
  if (name === "package.json") {
    const { jest, mocha, imports } = documentAt(files, path);
    const scripts = project
      .suites()
      .filter(({ dir }) => isInside(folderOf(path), dir))
      // The runner's own line may stand in a script that the test script calls.
      .map(({ script, command, invocation }) => [script.render(), command.text, command.assignments, invocation]);
    return [jest, mocha, imports, scripts];
  }
  if (name === "pyproject.toml") return documentAt(files, path).tool?.pytest;
  if (/^(setup\.cfg|tox\.ini)$/.test(name)) return text.match(/^\[(?:tool:)?pytest\].*(?:\r?\n(?!\[).*)*/m);
  if (/^[tj]sconfig.*\.json$/.test(name)) return text.match(/"paths"\s*:[^}]*/);
  return isManifest(path) ? undefined : text;
}

function isSetting(path: string): boolean {
  const isOfTool = isManifest(path) || COMPILER_SETTINGS.test(path) || /(^|\/)[tj]sconfig[^/]*\.json$/.test(path);
  return isOfTool || (isRunnerSetting(path) && !path.endsWith("conftest.py"));
}

/** The statements of a file that the change took away, and those that it brought. */
async function changedParts(
  before: Project,
  after: Project,
  path: string,
): Promise<[SupportPart[], SupportPart[], SupportPart[]]> {
  const partsIn = async (project: Project): Promise<SupportPart[]> =>
    ((await parseTests(project, [path])).get(path)?.facts.parts ?? []).flatMap((part) =>
      part.declares.length > 1 ? part.declares.map((name) => ({ ...part, declares: [name] })) : part,
    );
  const keyOf = ({ declares, fingerprint }: SupportPart): string => `${declares} ${fingerprint}`;
  const [old, now] = [await partsIn(before), await partsIn(after)];
  return [without(old, now, keyOf), without(now, old, keyOf), old];
}

/** The changed statements, and those of `all` that use them, directly or not. */
function withUsers(changed: readonly SupportPart[], all: readonly SupportPart[]): SupportPart[] {
  const affected = new Set(changed);
  for (const { declares } of affected)
    for (const part of all) if (declares.some((name) => part.mentions.includes(name))) affected.add(part);
  return [...affected];
}

/** Finds the base's test files that a changed file on the tests' side bears on. */
class Dependents {
  readonly #before: Project;
  readonly #after: Project;
  readonly #graph: () => Promise<ImportGraph>;

  constructor(before: Project, after: Project, graph: () => Promise<ImportGraph>) {
    this.#before = before;
    this.#after = after;
    this.#graph = graph;
  }

  #testsAmong(paths: Iterable<string>): string[] {
    const before = this.#before;
    return [...paths].filter(
      (path) => languageNameOf(path) && before.files.has(path) && before.roleOf(path) === "test",
    );
  }

  #testsUnder(dir: string): string[] {
    return this.#testsAmong([...this.#before.files.tree.keys()].filter((path) => isInside(dir, path)));
  }

  async of(path: string): Promise<string[]> {
    if (this.#before.isOfTestCommand(path)) return this.#testsUnder(this.#before.manifestDirOf(path));
    if (isSetting(path)) {
      const [old, now] = [this.#before, this.#after].map((project) => JSON.stringify(settingsIn(project, path)));
      const isOwn = (test: string): boolean => test.endsWith(".py") === /\.(ini|cfg)$|^py|\/py/.test(path);
      return old === now ? [] : this.#testsUnder(folderOf(path)).filter(isOwn);
    }
    if (languageNameOf(path)) return this.#ofCode(path);
    // New data can only add cases.
    if (!this.#before.files.has(path)) return [];
    const readers = this.#testsAmong((await this.#graph()).usersOf([path], "names"));
    return readers.length > 0 ? readers : this.#testsUnder(this.#before.manifestDirOf(path));
  }

  async #ofCode(path: string): Promise<string[]> {
    const [lost, gained, old] = await changedParts(this.#before, this.#after, path);
    if (lost.length + gained.length === 0) return [];
    if (path.endsWith("conftest.py")) return this.#ofFixtures(path, [...lost, ...gained], old);
    const isMock = /(^|\/)__mocks__\//.test(path);
    const actsUnasked = [...lost, ...gained].some((part) => part.actsUnasked);
    if (lost.length === 0 && !isMock && !actsUnasked) return [];
    const graph = await this.#graph();
    if (isNamedAsTest(path) && path.endsWith(".py"))
      return this.#ofTestModule(path, withUsers([...lost, ...gained], old), graph);
    const users = [...graph.usersOf([path], isNamedAsTest(path) ? "imports" : "names")].filter((each) => each !== path);
    // The runner loads a mock by its place, and a set-up file because its settings name it.
    // Mocha loads all files together, so a hook at the top of one holds for all.
    const isRootHook = actsUnasked && this.#before.suitesOf(path).some(({ runner }) => runner.name === "mocha");
    const isForAll = isMock || isRootHook || users.some(isRunnerSetting) || this.#isNamedInSettings(path);
    return isForAll ? this.#testsUnder(this.#before.manifestDirOf(path)) : this.#testsAmong(users);
  }

  /** Python's test files often take a helper from one another, and an edit of the tests beside it does not bear on that. */
  #ofTestModule(path: string, affected: readonly SupportPart[], graph: ImportGraph): string[] {
    const names = affected.flatMap(({ declares }) => declares);
    // Whoever takes the module as a whole may get at anything in it.
    const takesWhole = new RegExp(`\\b${RegExp.escape(posix.parse(path).name)}\\b(?!\\s+import\\s+[^*\\s])`);
    const mayUse = (user: string): boolean => {
      const text = this.#before.files.text(user) ?? "";
      return (
        affected.some(({ actsUnasked }) => actsUnasked) ||
        takesWhole.test(text) ||
        names.some((name) => text.includes(name))
      );
    };
    const users = graph.directUsersOf(path, "imports").filter(mayUse);
    const all = [...new Set([...users, ...graph.usersOf(users, "imports")])].filter((each) => each !== path);
    return all.some(isRunnerSetting) ? this.#testsUnder(this.#before.manifestDirOf(path)) : this.#testsAmong(all);
  }

  #isNamedInSettings(path: string): boolean {
    const dir = this.#before.manifestDirOf(path);
    const settings = [...this.#before.files.tree.keys()].filter(
      (each) => folderOf(each) === dir && isRunnerSetting(each),
    );
    const written = posix.relative(dir, path).replace(/\.\w+$/, "");
    return !isNamedAsTest(path) && settings.some((each) => this.#before.files.text(each)?.includes(written));
  }

  /** A test gets a fixture by its name, also through another fixture. A new one may hide an old one of that name. */
  async #ofFixtures(path: string, changed: readonly SupportPart[], old: readonly SupportPart[]): Promise<string[]> {
    const affected = withUsers(changed, old);
    const tests = this.#testsUnder(folderOf(path)).filter((test) => test.endsWith(".py"));
    if (affected.some(({ actsUnasked }) => actsUnasked)) return tests;
    // A new import hides nothing, unless it brings a fixture: no syntax tree of this file can tell.
    const names = new Set(affected.flatMap(({ declares }) => declares));
    this.#before.files.preload(tests);
    const asksFor = (test: string): boolean =>
      (this.#before.files.text(test)?.match(/(?<=[(,"']\s*)\w+(?=\s*[,:)"'])/g) ?? []).some((word) => names.has(word));
    const inner = [...this.#before.files.tree.keys()].filter((each) => each !== path && each.endsWith("/conftest.py"));
    const passedOn = inner.filter(asksFor).map(folderOf);
    return tests.filter((test) => asksFor(test) || passedOn.some((dir) => isInside(dir, test)));
  }
}

/** For each test file of the base that rests on one of these changed files, the first that it rests on. */
export async function testsRestingOn(
  before: Project,
  after: Project,
  graph: () => Promise<ImportGraph>,
  paths: readonly string[],
): Promise<Map<string, string>> {
  const dependents = new Dependents(before, after, graph);
  const found = new Map<string, string>();
  for (const path of paths) for (const test of await dependents.of(path)) if (!found.has(test)) found.set(test, path);
  return found;
}
