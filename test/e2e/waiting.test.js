// Time is wound forward for a test that is overdue. The verdicts must be those of real time, which --isolate keeps.

import { expect, it } from "vitest";
import { inMatrix, sampleOf, takeEveryOtherTest } from "../support/matrix.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";

takeEveryOtherTest();

const SOURCE = `import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
const storage = new AsyncLocalStorage();
function isQuick() {
  return true;
}
function isPrompt() {
  return true;
}
export function late(box) {
  const [start, ms] = [Date.now(), isQuick() ? 1 : 700];
  const settle = () => (new Date() - start >= ms ? (box.value = storage.getStore()) : setTimeout(settle, 30));
  storage.run("done", () => setTimeout(settle, ms));
}
export async function hidden(box) {
  await sleep(isPrompt() ? 1 : 700);
  box.value = "done";
}
export function prompt(box) {
  box.value = "done";
}
`;
const POLL = `async function poll(start) {
  const [box, begun] = [{}, performance.now()];
  start(box);
  while (!box.value && performance.now() - begun < 1500) await new Promise((resolve) => setTimeout(resolve, 5));
  return box.value;
}`;

it.each(
  sampleOf(5, [
    ["mocha"],
    ["vitest"],
    ["jest"],
    ...inMatrix(["jest", { "jest.config.json": '{ "testEnvironment": "jsdom" }' }, { "jest-environment-jsdom": "30" }]),
    ["node-test"],
  ]),
)(
  "under %s %j, polling in vain fails its assertion, and a mutant that is only later survives",
  (runner, config, install) => {
    const s = RUNNERS[runner].spell;
    const tests = ["late", "hidden", "prompt"].map((name) => s.it(name, s.eq(`await poll(${name})`, '"done"')));
    const test = s.file('import { hidden, late, prompt } from "../src/wait.js";', POLL, ...tests);
    const repo = repoWith(runner, { install, base: { ...config, "src/wait.js": SOURCE, "test/wait.test.js": test } });
    const functions = {
      isQuick: "unguarded",
      isPrompt: "unguarded",
      late: "guarded",
      hidden: "guarded",
      prompt: "guarded",
    };
    repo.expect(["audit"], { exit: 1, functions });
  },
);

it("a mutant that outlasts the runner's timeout is a hang, although the test would pass in the end", () => {
  const s = RUNNERS.mocha.spell;
  const base = {
    "src/wait.js": "export function pause() {\n  return 1;\n}\n",
    "test/wait.test.js": s.file(
      'import { pause } from "../src/wait.js";',
      s.it("waits", "await new Promise((resolve) => setTimeout(resolve, pause() ?? 3000));"),
    ),
  };
  const { functions } = repoWith("mocha", { base }).expect(["audit"], { exit: 0, functions: { pause: "crashed" } });
  expect(functions[0].error).toBe("It waited for something that never came.");
});

it.each([
  ["a timeout that the test raises", "this.timeout(10_000); await sleep(pause() ?? 2500);"],
  [
    "a signal that aborts first",
    "const signal = AbortSignal.timeout(600); await sleep(pause() ?? 1500); assert.ok(pause() || signal.aborted);",
  ],
  [
    "a clock that cannot be wound",
    "const start = process.uptime(); await sleep(pause() ?? 900); assert.ok(pause() || process.uptime() - start > 0.8);",
  ],
  ["whole milliseconds", "await sleep(pause() ?? 900.5); assert.ok(Number.isInteger(Date.now()));"],
])("a mutant that is only later survives with %s", (_, body) => {
  const base = {
    "src/wait.js": "export function pause() {\n  return 1;\n}\n",
    "test/wait.test.js": RUNNERS.mocha.spell.file(
      'import { pause } from "../src/wait.js";',
      "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));",
      `it("waits", async function () { ${body} });`,
    ),
  };
  repoWith("mocha", { base }).expect(["audit"], { exit: 1, functions: { pause: "unguarded" } });
});
