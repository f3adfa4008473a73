// What can be said, without starting anything, of a test file that no suite lists.
import { posix } from "node:path";
import { languageNameOf } from "../languages/index.ts";
import { lifecycleOf } from "../scripts/calls.ts";
import { drivesBrowser, otherRunnerOf } from "../scripts/programs.ts";
import { Script } from "../scripts/script.ts";
import { UserError } from "../support/errors.ts";
import type { Project } from "./project.ts";
import { isAside, isNamedAsTest } from "./roles.ts";
import { placeOf, type Suite } from "./suite.ts";
import { choiceFor, runnerOf, sourcesOf } from "./test-scripts.ts";

export type Unlisted =
  /** No suite is expected to run it, for this reason. */
  | { readonly kind: "exempt"; readonly because: string }
  /** A script that is not run would run it. `key` names that under "suites". */
  | { readonly kind: "script"; readonly name: string; readonly key: string; readonly otherRunner?: string | undefined }
  /** The root's command hands over to other packages, and not to this one. */
  | { readonly kind: "package"; readonly key: string }
  | { readonly kind: "unknown" };

const DRIVES_BROWSER = /["'](@playwright\/(test|experimental-ct-\w+)|playwright\/test|cypress)["']|^\s*cy\.\w+\(/m;
const SAYS_NOTHING = /^(tests?|specs?|src|lib|run|config|[cm]?[jt]sx?|json|node|modules|jest|vitest|mocha|bin|\d*)$/;

const wordsIn = (text: string): string[] =>
  text
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => !SAYS_NOTHING.test(word));

/** The script of the file's package whose name, arguments and settings have most in common with its path. */
function likeliestScript(
  project: Project,
  file: string,
): { dir: string; name: string; otherRunner?: string | undefined } | undefined {
  const dir = project.manifestDirOf(file);
  const sources = sourcesOf(project.files, dir);
  const own = new Set(wordsIn(posix.relative(dir, file)));
  const running = project.suites().filter((suite) => suite.dir === dir && !suite.unserved);
  const scored = Object.keys(sources.scripts).flatMap((name) => {
    const script = new Script(lifecycleOf(name, sources), sources);
    return script.commands.flatMap((command) => {
      const otherRunner = otherRunnerOf(command);
      if (
        command.origin !== name ||
        !(otherRunner || runnerOf(command, script)) ||
        running.some((suite) => suite.command.origin === name)
      )
        return [];
      const settings = command.words.map((word) => sources.read(word.replace(/^--\w+=/, "")) ?? "");
      const shared = (text: string): number => new Set(wordsIn(text).filter((word) => own.has(word))).size;
      return [{ dir, name, otherRunner, score: 2 * shared(`${name} ${command.text}`) + shared(settings.join(" ")) }];
    });
  });
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score || a.name.length - b.name.length)[0];
}

export function whyUnlisted(project: Project, file: string): Unlisted {
  const exempt = (because: string): Unlisted => ({ kind: "exempt", because });
  const text = project.files.text(file) ?? "";
  if (!project.admitsTest(file)) return exempt('"testGlobs" leaves it out');
  if (DRIVES_BROWSER.test(text) || /(^|\/)cypress\/|\.cy\.\w+$/.test(file))
    return exempt("it drives a browser from outside");
  if (/\.(test|spec)-d\.\w+$/.test(file)) return exempt("only a type checker runs it");
  if (/(^|\/)(_*fixtures?_*|templates?|test[-_]?data)\//.test(file) || isAside(file))
    return exempt("it is a sample, by its folder");

  if (languageNameOf(file) !== "javascript") return { kind: "unknown" };
  const leftOut = project.leftOutAt(file);
  if (leftOut?.by === "configuration") return exempt(`the configuration leaves out ${leftOut.scriptName}`);
  if (leftOut) return { kind: "package", key: `${leftOut.dir}#${leftOut.scriptName}` };

  const script = likeliestScript(project, file);
  if (!script) return { kind: "unknown" };
  const { dir, name, otherRunner } = script;
  if (drivesBrowser(otherRunner)) return exempt("it drives a browser from outside");
  if (choiceFor(project.config.suites, dir, name) === false) return exempt(`the configuration leaves out ${name}`);
  return { kind: "script", name, key: dir ? `${dir}#${name}` : name, otherRunner };
}

/** A runner that finds no test, among files that are plainly its own, has not been started as it should. */
export function refuseEmptyListing(
  project: Project,
  suite: Suite,
  isCounted: (file: string) => boolean = () => true,
): void {
  const example = [...project.files.tree.keys()].find(
    (file) =>
      isNamedAsTest(file) &&
      languageNameOf(file) &&
      isCounted(file) &&
      project.suitesOf(file).includes(suite) &&
      project.roleOf(file) === "test" &&
      whyUnlisted(project, file).kind === "unknown",
  );
  if (!example) return;
  if (suite.invocation.isLauncher)
    throw new UserError(
      `redproof saw no test of ${suite.runner.name} run under the launcher ${suite.invocation.program}.`,
      {
        remedy: `Let it pass its environment on, or give the runner's own line as "command" in .redproof/config.json.`,
      },
    );
  throw new UserError(
    `${suite.runner.name} ran no test in ${placeOf(suite)}, though there are test files, such as ${example}.`,
    {
      remedy: `redproof took the runner from ${suite.evidence}. Check its settings. If one of its ignore patterns matches the temporary folder, in which the snapshot lies, set TMPDIR to another.`,
    },
  );
}
