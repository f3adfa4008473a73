// Gathers the evidence on a change: what its text says, and then an answer to each question that the rules ask.
import { type Comparison, compare } from "../../change/comparison.ts";
import { isStoredSnapshot } from "../../change/snapshots.ts";
import type { Change } from "../../git/change.ts";
import { changedPaths } from "../../git/tree.ts";
import { languageNameOf } from "../../languages/index.ts";
import type { Project } from "../../project/project.ts";
import { isManifest, isRunnerSetting, type Role } from "../../project/roles.ts";
import { without } from "../../support/collections.ts";
import type { Evidence, Questions, TestFile } from "../../verdicts/check/evidence.ts";
import { filesAtRisk } from "../../verdicts/check/first-runs.ts";
import { judge } from "../../verdicts/check/index.ts";
import { keyOf } from "../../verdicts/check/questions.ts";
import type { Answer } from "../../verdicts/result.ts";
import type { Session } from "../session.ts";
import { answerAsserts } from "./assertions.ts";
import { answerBodies } from "./bodies.ts";
import type { Answerer, Context } from "./context.ts";
import type { Checking } from "./index.ts";
import { answerDependency, answerExcuse, answerUnmutable } from "./lookups.ts";
import { answerLostFaults } from "./lost-faults.ts";
import { refuseInSourceTests } from "./refusals.ts";
import { answerFlakes, answerRefutes, answerRepeats } from "./repeats.ts";
import { answerRuns } from "./runs.ts";
import { answerSearches } from "./searches.ts";
import { Worlds } from "./worlds.ts";

const ANSWERERS: { [Kind in keyof Questions]: Answerer<Kind> } = {
  run: answerRuns,
  repeats: answerRepeats,
  flakes: answerFlakes,
  search: answerSearches,
  asserts: answerAsserts,
  body: answerBodies,
  lostFault: answerLostFaults,
  refutes: answerRefutes,
  unmutable: answerUnmutable,
  dependency: answerDependency,
  excuse: answerExcuse,
};

function testFileOf(
  path: string,
  { before, after, edited, restingOn, oldTests, newTests, snapshots }: Comparison,
): TestFile {
  const [old, now, support] = [oldTests.get(path)?.facts, newTests.get(path)?.facts, restingOn.get(path)];
  return {
    path,
    before: before.files.has(path) ? (old?.tests ?? []) : undefined,
    after: after.files.has(path) ? (now?.tests ?? []) : undefined,
    waivers: now?.waivers ?? [],
    runner: after.suitesOf(path)[0]?.runner.name ?? "runner",
    isEdited: edited.includes(path),
    losesInherited: without(old?.subclasses ?? [], now?.subclasses ?? []).length > 0,
    restsOn: support
      ? { path: support, isData: !languageNameOf(support) && !isManifest(support) && !isRunnerSetting(support) }
      : undefined,
    snapshots: snapshots.get(path),
  };
}

function evidenceOf(comparison: Comparison, options: Checking): Evidence {
  const { change, before, after, code, edited, restingOn, sourceSide, testSide, dataPaths } = comparison;
  return {
    settings: {
      baseName: change.baseName,
      strict: Boolean(options.strict || after.config.strict),
      gateEdited: Boolean(options.gateEdited),
      requireTests: Boolean(options.requireTests),
      refactor: Boolean(options.refactor),
      mayWaive: after.config.waivers !== false,
      wayOut: options.wayOut,
    },
    commits: change.commits,
    uncommitted: changedPaths(change.committed, change.head),
    code: {
      touchesSource: sourceSide.length > 0,
      touchesData: dataPaths.some((path) => after.files.has(path)),
      units: code.units.map((unit) => {
        const { file, line, name } = unit;
        return { file, line, name, isNew: code.isNew(unit), isAside: after.roleOf(file) !== "source" };
      }),
      newNames: code.newNames,
      removedNames: code.removedNames,
    },
    files: [...new Set([...edited, ...restingOn.keys()])].sort().map((path) => testFileOf(path, comparison)),
    snapshots: testSide.filter((path) => isStoredSnapshot(path) && before.files.has(path) && after.files.has(path)),
    answers: {},
  };
}

export async function gatherAndJudge(
  session: Session,
  change: Change,
  before: Project,
  roles: ReadonlyMap<string, Role>,
  options: Checking,
): Promise<Answer> {
  const { engine, project: after } = session;
  const comparison = await compare(change, before, after, roles);
  await refuseInSourceTests(comparison);
  const start = (): Context => {
    const evidence = evidenceOf(comparison, options);
    const hasSourceToMutate = evidence.code.units.some(({ isAside }) => !isAside) || evidence.files.length === 0;
    return {
      engine,
      comparison,
      evidence,
      worlds: new Worlds(engine, comparison, !hasSourceToMutate || filesAtRisk(evidence).length > 0),
    };
  };

  for (let context = start(); ;) {
    const { evidence, worlds } = context;
    session.coverageOfChange = (await worlds.get("change")).coverage;
    const judgement = judge(evidence);
    if (judgement.kind === "answer") {
      options.onEvidence?.(evidence);
      session.hasUnsteadyTests ||= judgement.answer.findings.some(({ rule }) => rule === "broken" || rule === "flaky");
      return judgement.answer;
    }
    if (judgement.kind === "refuted") {
      for (const file of judgement.files) engine.takePlainWay(file);
      await engine.tearDown();
      context = start();
    } else
      for (const [kind, questions] of Map.groupBy(judgement.questions, (question) => question.kind))
        for (const [question, answer] of await (ANSWERERS[kind] as Answerer<keyof Questions>)(questions, context))
          evidence.answers[keyOf(question)] = answer;
  }
}
