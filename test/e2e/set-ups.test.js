import { expect, it } from "vitest";
import { SET_UPS } from "../scenarios/set-ups.js";
import { IS_WHOLE, takeEveryOtherTest } from "../support/matrix.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, PY_ADD } from "../support/sample.js";

takeEveryOtherTest();

const rows = Object.entries(SET_UPS).filter(([, { isQuick }]) => isQuick || IS_WHOLE);

function storyOf({ runner, test, scripts = test && { test }, files, head = "", body = "", more = "" }) {
  const s = RUNNERS[runner].spell;
  if (runner === "pytest") {
    const tests = (added) => `from calc import add\n${head}\n${more}\n${added}`;
    const adds = `\n\ndef test_adds():\n    ${body || "pass"}\n    assert add(2, 3) == 5\n`;
    return {
      base: { "src/calc/__init__.py": PY_ADD.replace("a + b", "a * b"), "tests/test_add.py": tests(""), ...files },
      change: { "src/calc/__init__.py": PY_ADD, "tests/test_add.py": tests(adds) },
      fault: { "src/calc/__init__.py": PY_ADD.replace("a + b", "a - b") },
    };
  }
  const tests = (...added) => s.file('import { add } from "../src/math.js";', head, more, ...added);
  const manifest = JSON.stringify({ ...s.manifest, scripts: scripts ?? s.manifest.scripts });
  return {
    base: {
      "package.json": manifest,
      "src/math.js": ADD.replace("a + b", "a * b"),
      "test/add.test.js": tests(),
      ...files,
    },
    change: { "src/math.js": ADD, "test/add.test.js": tests(s.it("adds", body, s.eq("add(2, 3)", "5"))) },
    fault: { "src/math.js": ADD.replace("a + b", "a - b") },
  };
}

it.each(rows)("gate ci agrees with the project's own command: %s", (_, setUp) => {
  const {
    runner,
    node,
    install,
    pip,
    breaking,
    refused,
    command = runner === "pytest" ? ["pytest"] : ["npm", "test"],
  } = setUp;
  const { fault, ...story } = storyOf(setUp);
  const repo = repoWith(runner, { ...story, install: { ...install, node: node && String(node) }, pip });
  const ownCommandPasses = () => {
    const { exit } = repo.exec(command);
    repo.git("clean", "-fdxq", "-e", "node_modules");
    return exit === 0;
  };
  const gate = ["gate", "ci", "--base", "main"];

  const answer = refused
    ? { exit: 2, error: refused }
    : { exit: 0, gates: { green: "pass" }, tests: { [runner === "pytest" ? "test_adds" : "adds"]: "good" } };
  expect(repo.expect(gate, answer).findings).toEqual([]);
  expect(ownCommandPasses()).toBe(true);

  // The fault comes in a change of its own, so that only `green` can see it.
  repo.git("branch", "-f", "main");
  repo.commit(breaking ?? fault);
  // Each runner has its own number of ways to report one fault.
  const { ok, findings } = repo.json(gate);
  expect([ok, new Set(findings.map(({ rule }) => rule))]).toEqual([false, new Set(["failing-test"])]);
  expect(ownCommandPasses()).toBe(false);
});
