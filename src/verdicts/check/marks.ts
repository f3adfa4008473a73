// What the text of the tests says by itself: marks that switch tests off, lowered promises, and in strict mode any loss.
import type { Mark, WrittenTest } from "../../languages/language.ts";
import { sum, without } from "../../support/collections.ts";
import { count } from "../../support/words.ts";
import type { Finding } from "../result.ts";
import { finding } from "../rules.ts";
import { waiverAdvice } from "../waivers.ts";
import type { Evidence, TestFile } from "./evidence.ts";
import type { Facts } from "./first-runs.ts";
import { filedTests, type Lineage } from "./lineage.ts";
import { TRAILER } from "./losses.ts";
import { forAll } from "./questions.ts";
import { failedAlready } from "./tests.ts";

/** The marks of a test that it did not have at the base. */
export function newMarks(test: WrittenTest, { ancestors }: Lineage): Mark[] {
  const keyOf = ({ kind, text }: Mark): string => (kind === "conditional-skip" ? text.replace(/[\s"']/g, "") : kind);
  return without(test.marks, ancestors.get(test)?.written.marks, keyOf);
}

export function isFocused({ after }: TestFile): boolean {
  return (after as WrittenTest[]).some(({ marks }) => marks.some(({ kind }) => kind === "only"));
}

/** One finding for each new `.only` or skip, and for each test that passed at the base and is skipped with no new mark. */
export function markFindings({ evidence, lineage, successors }: Facts): Finding[] {
  const switchedOff = forAll([...successors], ([was, is]) => {
    const isSkippedNow = was.run.status !== "skip" && is.run.status === "skip";
    // A test that fails on this machine for want of a tool guards nothing here.
    return isSkippedNow && !(was.run.failure && failedAlready(evidence, was.id)) ? is : [];
  }).flat();
  const marked = filedTests(evidence.files, "after").flatMap(({ file, written }) =>
    newMarks(written, lineage).map((mark) => ({ file, written, mark })),
  );
  const adviceFor = (file: string): string => `Let it run, ${waiverAdvice(file)}`;
  const ofMarks = [...Map.groupBy(marked, ({ file, mark }) => `${file} ${mark.line} ${mark.kind}`).values()].map(
    (group) => {
      const [{ file, written, mark }] = group as [(typeof marked)[number]];
      const place = { file, line: mark.line, subject: group.length === 1 ? written.name : count(group.length, "test") };
      if (mark.kind === "only")
        return finding("focused-test", {
          ...place,
          message: `${mark.text} switches the file's other tests off.`,
          advice: "Remove it.",
        });
      const skip = (message: string): Finding =>
        finding("skipped-test", { ...place, message, advice: adviceFor(file) });
      if (mark.kind === "skip") return skip(`It is newly switched off by ${mark.text}.`);
      if (group.some((each) => switchedOff.some((test) => test.written === each.written)))
        return skip(`It ran before, and ${mark.text} switches it off here.`);
      return finding("skipped-test", { ...place, message: `It may be skipped, by ${mark.text}.`, blocking: false });
    },
  );
  // An `.only` has a finding of its own.
  const unexplained = switchedOff.filter(
    ({ written, file }) => !marked.some((each) => each.written === written) && !isFocused(file),
  );
  const ofRuns = [...Map.groupBy(unexplained, (test) => test.written ?? test).values()].map(([test]) => {
    const { id, run, written } = test as (typeof unexplained)[number];
    const place = { file: id.file, line: written?.line ?? 1, subject: written?.name ?? run.name };
    return finding("skipped-test", {
      ...place,
      message: "It ran before, and is skipped now.",
      advice: adviceFor(id.file),
    });
  });
  return [...ofMarks, ...ofRuns];
}

/** `expect.assertions(n)` lowered, with nothing else changed. */
export function loweredPromises({ evidence, lineage }: Facts): Finding[] {
  const others = ({ statements, promised }: WrittenTest): string =>
    String(statements.filter((each) => each !== promised?.statement));
  return filedTests(evidence.files, "after").flatMap(({ file, written }) => {
    const old = lineage.ancestors.get(written)?.written;
    const promised = written.promised?.count ?? 0;
    if (!old?.promised || promised >= old.promised.count || others(old) !== others(written)) return [];
    return finding("weakened-test", {
      file,
      line: written.line,
      subject: written.name,
      message: `It promised ${count(old.promised.count, "assertion")} and now promises ${promised}, with nothing else changed.`,
      advice: `Find out why one no longer runs, ${waiverAdvice(file)}`,
    });
  });
}

/** Strict mode: no test file may go, and none may lose assertions. */
export function netLosses({ files, settings }: Evidence): Finding[] {
  if (!settings.strict) return [];
  const assertionsIn = (tests: readonly WrittenTest[]): number =>
    sum(tests, ({ assertions, rows }) => assertions.length * Math.max(1, rows.length));
  const advice = `Strict mode allows no such loss. Put it back, or ${settings.wayOut ?? TRAILER}`;
  return files.flatMap(({ path: file, before, after }) => {
    if (!before?.length) return [];
    if (!after) return finding("dropped-test", { file, line: 1, message: "This test file is deleted.", advice });
    const [had, has] = [assertionsIn(before), assertionsIn(after)];
    const message = `This file had ${count(had, "assertion")}, and has ${has} now.`;
    return has < had ? finding("weakened-test", { file, line: 1, message, advice }) : [];
  });
}

export function snapshotNotices({ snapshots }: Evidence): Finding[] {
  const message = "A stored snapshot changed. Check that the new one is right.";
  return snapshots.map((file) => finding("snapshot-changed", { file, line: 1, message }));
}
