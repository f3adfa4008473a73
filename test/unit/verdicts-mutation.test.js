import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { Lines } from "../../src/languages/text.ts";
import { applyDebt } from "../../src/verdicts/debt.ts";
import { gatesOfCheck, joinAnswers, overridden } from "../../src/verdicts/gates.ts";
import {
  applyMinScore,
  diffOf,
  functionFinding,
  judgeFunction,
  judgeMutant,
  lackOf,
  mutantFinding,
  scoreOf,
} from "../../src/verdicts/mutation.ts";
import { conclude, FUNCTION_VERDICTS, MUTANT_VERDICTS, TEST_VERDICTS } from "../../src/verdicts/result.ts";
import { applyWaivers, declaresRefactor, trailerIn } from "../../src/verdicts/waivers.ts";

const test = (name) => ({ file: "a.js", name });
const caught = (...causes) => ({
  kills: causes.map((cause) => ({ test: test(cause), failure: { cause, message: "boom\nmore" } })),
  reachedBy: [],
});
const passed = (...names) => ({ kills: [], reachedBy: names.map(test) });
const finding = (rule, more) => ({ rule, file: "a.js", line: 5, blocking: true, ...more });
const saying = (pattern) => expect.stringMatching(pattern);
const mutantOf = (text, part, replacement) => ({
  source: { text, lines: new Lines(text) },
  mutation: { start: text.indexOf(part), end: text.indexOf(part) + part.length, replacement },
});

describe("functions and mutants", () => {
  it.each([
    [
      caught("error", "assertion"),
      { verdict: "guarded", by: test("assertion") },
      { verdict: "killed", by: test("error") },
    ],
    [caught("hang"), { verdict: "crashed", by: test("hang"), error: "boom" }, { verdict: "timeout", by: test("hang") }],
    [passed("a", "b"), { verdict: "unguarded", reachedBy: 2 }, { verdict: "survived", reachedBy: 2 }],
    [passed(), { verdict: "unreached" }, { verdict: "unreached" }],
  ])("are judged by their result, case %#", (mutantResult, asFunction, asMutant) => {
    expect([judgeFunction(mutantResult), judgeMutant(mutantResult)]).toEqual([asFunction, asMutant]);
  });

  it.each([
    ["unguarded", [], /still passes. It is run by "a", "b" and 1 more/],
    ["crashed", ["unreached"], undefined],
    ["crashed", ["crashed"], /only crash: boom/],
    ["unreached", ["unreached"], /No passing test runs it/],
  ])("a function that is %s, failing on %j, is blocked with %s", (verdict, failOn, message) => {
    const found = functionFinding(
      { id: "i", file: "a.js", line: 1, name: "f", verdict, error: "boom" },
      passed("a", "b", "c"),
      failOn,
    );
    expect(found).toEqual(
      message &&
        finding(verdict, {
          id: "i",
          line: 1,
          subject: "f()",
          message: saying(message),
          advice: saying(/^Assert on.*redproof-ignore/),
        }),
    );
  });

  it.each([
    [{ verdict: "survived", reachedBy: 1, function: "f" }, "in f(), run by 1 test", /No test fails/],
    [{ verdict: "unreached" }, "run by no test", /No passing test runs/],
    [{ verdict: "timeout" }, undefined, undefined],
  ])("a mutant that is %j is blocked as %j", (row, subject, message) => {
    const found = mutantFinding({ id: "i", file: "a.js", line: 1, ...row }, mutantOf("x = a + b;", "a + b", "a - b"));
    const diff = { before: ["x = a + b;"], after: ["x = a - b;"] };
    expect(found).toEqual(
      subject && finding(row.verdict, { id: "i", line: 1, subject, message: saying(message), diff }),
    );
  });

  it.each([
    ["survived", "boundary", false, "input", saying(/^Add an input/)],
    ["survived", "condition", true, "assertion", saying(/^Add an assertion/)],
    ["survived", "boundary", true, undefined, undefined],
    ["survived", "condition", undefined, undefined, undefined],
    ["unreached", "condition", false, undefined, undefined],
  ])("%s, by %s, ever different: %s, lacks %s", (verdict, operator, isEverDifferent, lacks, advice) => {
    expect(lackOf({ verdict, operator }, isEverDifferent)).toBe(lacks);
    expect(mutantFinding({ verdict, lacks }, mutantOf("a < b", "<", "<=")).advice).toEqual(advice);
  });

  it("a diff has whole lines, and is cut where it is long", () => {
    expect(
      diffOf(mutantOf("0\nif {1\n2\n3\n4\n5\n6\n7} end\n8", "{1\n2\n3\n4\n5\n6\n7}", "{a\nb\nc\nd\ne\nf}")),
    ).toEqual({ before: ["if {1", "2", "3", "4", "…", "7} end"], after: ["if {a", "b", "c", "d", "e", "f} end"] });
    expect(diffOf(mutantOf(`${"a".repeat(300)}x${"b".repeat(300)}`, "x", "y")).after).toEqual([
      `${"a".repeat(200)}y${"b".repeat(200)}`,
    ]);
  });

  it("the score leaves waived mutants out, and a least score is all that blocks", () => {
    const mutants = ["killed", "timeout", "survived", "ignored"].map((verdict) => ({ verdict }));
    expect([scoreOf(mutants), scoreOf([])]).toEqual([
      { killed: 2, total: 3, percent: 200 / 3 },
      { killed: 0, total: 0, percent: 100 },
    ]);
    const findings = [finding("survived"), finding("low-score")];
    expect(applyMinScore(findings, mutants, 200 / 3)).toEqual([finding("survived", { blocking: false })]);
    expect(applyMinScore(findings, mutants, 67)[1]).toEqual({
      rule: "low-score",
      file: "",
      line: 0,
      blocking: true,
      message: "The tests notice 66.6% of the mutants, and --min-score asks for 67%.",
    });
  });
});

describe("waivers", () => {
  const waiver = (reason, firstLine, lastLine) => ({ reason, line: firstLine - 1, firstLine, lastLine });

  it("cover their lines in their file, the innermost first", () => {
    const findings = [4, 5, 6, 7, 8].map((line) => finding("survived", { line }));
    const waived = applyWaivers(
      [...findings, finding("survived", { file: "b.js" })],
      new Map([["a.js", [waiver("outer", 5, 7), waiver("inner", 6, 6)]]]),
      () => true,
    );
    expect(waived.map((each) => [each.blocking, each.waived])).toEqual([
      [true, undefined],
      [false, "outer"],
      [false, "inner"],
      [false, "outer"],
      [true, undefined],
      [true, undefined],
    ]);
  });

  it("are listed when they waive nothing that was looked at", () => {
    const waivers = new Map([["a.js", [waiver("", 5, 5), waiver("idle", 7, 7), waiver("unseen", 9, 9)]]]);
    const findings = applyWaivers(
      [finding("survived"), finding("unjudged", { line: 7, blocking: false })],
      waivers,
      (_, { reason }) => reason !== "unseen",
    );
    expect(findings.map(({ rule, line, blocking }) => `${rule} ${line} ${blocking}`)).toEqual([
      "survived 5 true",
      "unjudged 7 false",
      "unused-waiver 4 false",
      "unused-waiver 6 false",
    ]);
    expect(findings.slice(2)).toMatchObject([
      { file: "a.js", message: saying(/no reason/) },
      { message: saying(/nothing here/) },
    ]);
  });

  it.each([
    [["fix", "x\n\nRedproof-Ignore: two words"], "two words"],
    [["redproof-ignore:x"], "x"],

    [["Redproof-Ignore: \nnext line", "see Redproof-Ignore: no"], undefined],
  ])("the trailer of %j is %s", (messages, reason) => expect(trailerIn(messages)).toBe(reason));

  it.each([
    [["refactor(core)!: x", "Perf: y"], true],
    [["chore: x", "fix: y"], false],
    [["undo the refactor: x"], false],
    [["♻️ refactor(core): x", "🔧build: y", ":zap: perf: z", ":art:style: z", "⚡️ perf: z", "🧑‍💻 chore: z"], true],
    [["\u267B refactor: x"], true],
    [["🐛 fix: x"], false],
    [["zap: perf: z"], false],
    [[], false],
  ])("%j declares a refactor: %s", (messages, expected) => expect(declaresRefactor(messages)).toBe(expected));

  it("known debt stops blocking, and debt that is gone is reported if it was looked at", () => {
    const debts = ["known", "gone", "unseen"].map((id) => ({ id, rule: "survived", file: "a.js", subject: id }));
    const findings = applyDebt(
      [finding("survived", { id: "known" }), finding("survived", { id: "new" })],
      debts,
      ({ id }) => id !== "unseen",
    );
    expect(findings.map(({ rule, blocking }) => `${rule} ${blocking}`)).toEqual([
      "survived false",
      "survived true",
      "fixed false",
    ]);
    expect(findings).toMatchObject([
      { waived: saying(/baseline/) },
      { id: "new" },
      { file: "a.js", subject: "gone", message: saying(/It was survived when/), advice: saying(/--update-baseline/) },
    ]);
  });
});

describe("gates", () => {
  const gate = (name, status) => ({ name, status });

  it.each([
    [
      [finding("vacuous"), finding("dropped-test", { blocking: false })],
      ["block", "pass"],
    ],
    [[finding("skipped-test")], ["pass", "block"]],
    [
      [finding("vacuous"), finding("weakened-test")],
      ["block", "block"],
    ],
  ])("follow from check's findings, case %#", (findings, [red, diff]) => {
    expect(gatesOfCheck([...findings, { rule: "of-a-later-version", blocking: true }])).toEqual([
      gate("red-before-green", red),
      gate("diff-audit", diff),
    ]);
  });

  it("join, with the worse status of each and one finding for one failure", () => {
    const failing = (subject, file = "a.js") => finding("failing-test", { subject, file });
    const notice = (rule, subject) => finding(rule, { subject, blocking: false });
    const joined = joinAnswers([
      {
        findings: [failing("t"), failing("u"), failing("t", "b.js")],
        gates: [gate("mutation", "pass")],
        notes: ["n"],
        mutants: [1],
        sources: { a: "1" },
        base: "main",
      },
      {
        findings: [
          notice("broken", "t"),
          notice("unjudged", "u"),
          notice("broken", "v"),
          finding("vacuous", { subject: "v" }),
        ],
        gates: [gate("mutation", "block"), gate("green", "pass")],
        notes: ["n"],
        error: "e",
      },
      { findings: [], mutants: [2], sources: { b: "2" } },
    ]);
    expect(joined).toEqual({
      base: "main",
      findings: [
        failing("u"),
        failing("t", "b.js"),
        finding("broken", { subject: "t" }),
        notice("unjudged", "u"),
        notice("broken", "v"),
        finding("vacuous", { subject: "v" }),
      ],
      gates: [gate("mutation", "block"), gate("green", "pass")],
      mutants: [1, 2],
      sources: { a: "1", b: "2" },
      notes: ["n"],
      error: "e",
    });
    expect(joinAnswers([{ findings: [] }])).toEqual({ findings: [], gates: [], notes: [] });
  });

  it("are overridden with the reason, also where they could not run", () => {
    const answer = {
      gates: [gate("green", "pass"), gate("mutation", "unavailable")],
      findings: [finding("vacuous"), finding("unjudged", { blocking: false })],
      notes: ["n"],
      error: { message: "m" },
    };
    expect(overridden(answer, "why")).toEqual({
      gates: [gate("green", "pass"), { ...gate("mutation", "overridden"), detail: "why" }],
      findings: [
        finding("vacuous", { blocking: false, waived: "overridden: why" }),
        finding("unjudged", { blocking: false }),
      ],
      notes: ["n", "m"],
    });
    expect(overridden({ findings: [] }, "why")).toEqual({ findings: [], notes: [] });
  });
});

describe("a result", () => {
  it("has the verdicts that its published schema has", () => {
    const { tests, functions, mutants } = JSON.parse(fs.readFileSync("schemas/result.schema.json", "utf8")).properties;
    expect([TEST_VERDICTS, FUNCTION_VERDICTS, MUTANT_VERDICTS]).toEqual(
      [tests, functions, mutants].map(({ items }) => items.properties.verdict.enum),
    );
  });

  it.each([
    [true, { findings: [finding("a", { blocking: false })] }],
    [false, { findings: [finding("a", { blocking: false }), finding("b")] }],
    [false, { findings: [], error: {} }],
  ])("is ok (%s), case %#", (ok, answer) => {
    expect(conclude("check", answer, 1.234)).toMatchObject({
      schema: 1,
      command: "check",
      ok,
      seconds: 1.23,
      notes: [],
    });
  });

  it("has one order, however the work was split", () => {
    const rows = [
      ["a", 1, undefined, "z"],
      ["a", 1, 2, undefined],
      ["a", 1, 2, "a"],
      ["a", 1, 2, "b"],
      ["a", 1, 3, "a"],
      ["a", 2, 1, "a"],
      ["b", 1, 1, "a"],
    ].map(([file, line, column, id]) => ({ file, line, column, id, blocking: file === "b" }));
    for (const order of [rows.toReversed(), [...rows.slice(3), ...rows.slice(0, 3)], rows]) {
      expect(conclude("mutate", { mutants: order, functions: order, findings: order, notes: ["n"] }, 0)).toMatchObject({
        mutants: rows,
        functions: rows,
        findings: [rows.at(-1), ...rows.slice(0, -1)],
        notes: ["n"],
      });
    }
  });
});
