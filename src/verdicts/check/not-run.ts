// Accounts for every new test that got no outcome.
import type { WrittenTest } from "../../languages/language.ts";
import type { Unlisted } from "../../project/unlisted.ts";
import type { Finding } from "../result.ts";
import { finding } from "../rules.ts";
import { waiverAdvice } from "../waivers.ts";
import type { Ran, TestFile } from "./evidence.ts";
import type { Facts } from "./first-runs.ts";
import { isFocused } from "./marks.ts";
import { ask, forAll } from "./questions.ts";

function describeUnlisted(
  { path, runner }: TestFile,
  why: Unlisted,
): Pick<Finding, "message" | "advice"> & { blocking?: false } {
  if (why.kind === "exempt")
    return { message: `It was not run as a test file, since ${why.because}.`, blocking: false };
  if (why.kind === "unknown")
    return {
      message: `It has new tests, but the test command's ${runner} does not pick the file up.`,
      advice: `Name it as ${runner} expects, or leave it out with "testGlobs": ${JSON.stringify([`!${path}`])} in .redproof/config.json.`,
    };
  const setting = (isRun: boolean): string => `"suites": { ${JSON.stringify(why.key)}: ${isRun} }`;
  const advice = `Add ${setting(true)} to .redproof/config.json to run it, or ${setting(false)} to leave it out.`;
  if (why.kind === "package")
    return { message: "It has new tests, but the root's test command does not run its package.", advice };
  const start = `Its new tests belong to the script ${why.name}, which`;
  return why.otherRunner
    ? {
        message: `${start} runs ${why.otherRunner}. redproof does not serve that.`,
        advice: `To leave that suite out, add ${setting(false)} to .redproof/config.json.`,
      }
    : { message: `${start} may use live services, so it was not started.`, advice };
}

/** For a new test that its file's run left out, with no mark of its own to say so. */
function leftOut({ path: file, runner }: TestFile, { line, name: subject, wrapper }: WrittenTest): Finding {
  if (wrapper)
    return finding("skipped-test", {
      file,
      line,
      subject,
      message: `It is skipped here, by ${wrapper}.`,
      blocking: false,
    });
  return finding("not-run", {
    file,
    line,
    subject,
    message: `${runner} ran its file, but skipped this test or never came to it.`,
    advice: `Look for a filter in the test command, a plugin or a condition that leaves it out, ${waiverAdvice(file)}`,
  });
}

/** Whether it ran, or a mark of its own keeps it from running. A test with no body in place can be any that has no text. */
function isAccountedFor(test: WrittenTest, position: number, { tests, begun }: Ran): boolean {
  const ran = tests.filter(({ status }) => status !== "skip").map(({ written }) => written);
  return [...ran, ...begun].includes(position) || test.marks.length > 0 || (!test.hasBody && ran.includes(undefined));
}

export function notRunFindings({ evidence, runs, lineage }: Facts): Finding[] {
  const ofFiles = forAll([...runs], ([file, run]) => {
    // A file that does not load, and an `.only`, have findings of their own.
    if (run.kind === "unloaded" || (run.kind === "ran" && isFocused(file))) return [];
    const unrun = (file.after as WrittenTest[]).filter(
      (test, i) => !lineage.ancestors.has(test) && !(run.kind === "ran" && isAccountedFor(test, i, run)),
    );
    const [first] = unrun;
    if (!first) return [];
    const why = ask(evidence, "excuse", { file: file.path });
    if (run.kind === "ran" && why.kind !== "exempt") return unrun.map((test) => leftOut(file, test));
    return finding("not-run", { file: file.path, line: first.line, ...describeUnlisted(file, why) });
  });
  return ofFiles.flat();
}
