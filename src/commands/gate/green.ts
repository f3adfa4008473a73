import { Instrumenter } from "../../engine/instrument.ts";
import { type Baseline, isSensitive, Survey } from "../../engine/survey.ts";
import { World } from "../../engine/world.ts";
import { affectedTests } from "../../project/affected.ts";
import { count, firstLine } from "../../support/words.ts";
import type { Answer, Finding } from "../../verdicts/result.ts";
import type { Session } from "../session.ts";

function failuresIn(baseline: Baseline): Finding[] {
  const { file, outcomes, loadFailure, strayFailure, sensitive } = baseline;
  const common = { rule: "failing-test", file, line: 1, advice: "Mend the code or the test.", blocking: true };
  if (loadFailure)
    return sensitive.length > 0
      ? []
      : [{ ...common, message: `The file does not load: ${firstLine(loadFailure.message)}` }];
  const failed = outcomes.filter(({ index, failure }) => failure && !isSensitive(baseline, index));
  return [
    ...failed.map(({ name, failure }) => ({
      ...common,
      subject: name,
      message: `It fails: ${firstLine(failure?.message ?? "")}`,
    })),
    ...(strayFailure && sensitive.length === 0
      ? [{ ...common, message: `Something fails outside its tests: ${firstLine(strayFailure.message)}` }]
      : []),
  ];
}

/** Runs the tests that `changed` paths can affect, or else all of them. */
export function runGreen(session: Session, changed: readonly string[] | undefined): Promise<Answer> {
  const { project, engine } = session;
  const packages = changed ? project.packagesTouchedBy(changed) : project.packages();
  return session.remembering(["green", changed], packages, async () => {
    const survey = session.surveyOfChange ?? new Survey(new World(engine, new Instrumenter(project).blueprint()));
    const all = await survey.world.testFiles(packages);
    const files = changed ? affectedTests(project, changed, all) : all;
    await survey.cover(files);
    const findings = files.flatMap((file) => failuresIn(survey.baselines.get(file) as Baseline));
    session.hasUnsteadyTests ||= findings.length > 0;
    const noTests =
      all.length === 0
        ? [{ rule: "no-tests", file: "", line: 0, message: "There are no tests to run yet.", blocking: false }]
        : [];
    return {
      findings: [...findings, ...noTests],
      gates: [
        {
          name: "green",
          status: findings.length > 0 ? "block" : "pass",
          detail: `ran ${count(files.length, "test file")}`,
        },
      ],
    };
  });
}
