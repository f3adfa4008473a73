// On projects that hold state, each verdict is what the same edit gets from the project's own command.
import { expect, it } from "vitest";
import { inMatrix } from "../support/matrix.js";
import { mutantVerdicts, repoWith, settings } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, use } from "../support/sample.js";

const s = RUNNERS["node-test"].spell;
const PYTEST = ["python", "-m", "pytest", "-qx"];
const FS = 'import fs from "node:fs";';

/** Gives the verdicts that there were, once every mutant has been made by hand in a clean checkout. */
function expectAsByHand(repo, command) {
  const { mutants, sources } = repo.json(["mutate", "--jobs", "1"]);
  const byHand = mutants.map((mutant) => {
    const { file, line, column, endLine, endColumn, operator, replacement } = mutant;
    const lines = sources[file].split(/(?<=\n)/);
    const offset = (row, place) => lines.slice(0, row - 1).join("").length + place - 1;
    const edit = /^(arithmetic|logical|object)$/.test(operator) ? `(${replacement})` : replacement;
    repo.git("checkout", "--", ".");
    repo.git("clean", "-qfd");
    repo.write({
      [file]: sources[file].slice(0, offset(line, column)) + edit + sources[file].slice(offset(endLine, endColumn)),
    });
    return { ...mutant, verdict: repo.exec(command, { PYTHONDONTWRITEBYTECODE: "1" }).exit ? "killed" : "survived" };
  });
  expect(mutantVerdicts({ mutants })).toEqual(mutantVerdicts({ mutants: byHand }));
  expect(new Set(mutants.map(({ verdict }) => verdict))).toEqual(new Set(["killed", "survived"]));
}

const STATEFUL = `${FS}
import plugins from "plugins";
plugins.add(1);
export function save(path, value) {
  fs.writeFileSync(path, value);
}
let memo;
export function double(n) {
  memo ??= n * 2;
  return memo;
}
export function twiceSafe(list) {
  list.sort();
  list.sort();
  return list;
}
`;

it.each(["node-test", ...inMatrix("vitest", "jest", "mocha", "bun")])(
  "%s: state in a dependency, in files and in a module, and mutants that only fail together",
  (runner) => {
    const { file, it: test, eq } = RUNNERS[runner].spell;
    const saves = (path) => test(path, `save("${path}", "new");`, eq(`fs.readFileSync("${path}", "utf8")`, '"new"'));
    const repo = repoWith(runner, {
      base: {
        "tracked.txt": "old",
        "src/math.js": STATEFUL,
        "test/a.test.js": file(
          `${FS}\nimport plugins from "plugins";\n${use("save", "double", "twiceSafe")}`,
          test("has the plugin", eq("plugins.has(1)", "true")),
          saves("tracked.txt"),
          test("fills the memo", "double(3);"),
          test("reads it", eq("double(4)", "6")),
          test("sorts", eq("twiceSafe([2, 1])", "[1, 2]")),
        ),
      },
    });
    repo.write({ "node_modules/plugins/index.js": "module.exports = new Set();" });
    expectAsByHand(repo, ["npm", "test"]);
  },
);

const REMEMBERING = `const names = new Set();
export function register(name) {
  names.add(name);
  return names.size;
}
let last = 0;
export function next() {
  return ++last;
}
const squares = new Map();
export function square(n) {
  if (squares.has(n)) return +squares.get(n);
  squares.set(n, n * n);
  return n * n;
}
export function isSmall(n) {
  return n < 5 && n !== 3;
}
`;

it.each(["mocha", ...inMatrix("vitest", "jest")])(
  "%s: tests that go another way when they run a second time",
  (runner) => {
    const { file, it: test, eq, truthy } = RUNNERS[runner].spell;
    const repo = repoWith(runner, {
      base: {
        "src/math.js": REMEMBERING,
        "test/a.test.js": file(
          use("register", "next", "square", "isSmall"),
          test("registers", eq('register("a")', "1")),
          test("counts from one", eq("next()", "1")),
          test("squares", eq("square(3)", "9")),
          test("squares again", "square(3);"),
          test("is small", truthy("isSmall(1)"), truthy("!isSmall(3)")),
        ),
      },
    });
    expectAsByHand(repo, ["npm", "test"]);
  },
);

const resetting = (list) => `${list}
export function reset() {
  list.splice(0);
}
export function push(n) {
  list.push(n);
  return list.length;
}
`;

it.each([
  ["mocha", "a module", "const list = [];"],
  ["mocha", "a dependency", 'import list from "list";'],
  ...inMatrix(
    ["vitest", "a module", "const list = [];"],
    ["jest", "a module", "const list = [];"],
    ...["vitest", "jest", "node-test", "bun"].map((runner) => [runner, "a dependency", 'import list from "list";']),
  ),
])("%s: a reset of %s that only a second run of the test needs is not guarded by it", (runner, _, list) => {
  const { file, it: test, eq } = RUNNERS[runner].spell;
  const repo = repoWith(runner, {
    base: {
      "src/math.js": resetting(list),
      "test/a.test.js": file(use("reset", "push"), test("pushes", "reset();", eq("push(7)", "1"))),
    },
  });
  repo.write({ "node_modules/list/index.js": "module.exports = [];" });
  expectAsByHand(repo, ["npm", "test"]);
});

const WIPE = 'import list from "list";\nexport function wipe() {\n  list.length = 0;\n}\n';

it.each([
  ["an alias", "const same = list;", "same.splice(0);"],
  ["a helper in another file", 'import { wipe } from "./wipe.js";', "wipe();"],
  ...inMatrix(
    ["a parameter", "const empty = (items) => {\n  items.splice(0);\n};", "empty(list);"],
    ["a branch", "", "if (list.constructor === Array) list.splice(0);"],
  ),
])("a reset of a dependency through %s is not guarded by the second run of a test", (_, head, reset) => {
  const { file, it: test, eq } = RUNNERS.mocha.spell;
  const repo = repoWith("mocha", {
    base: {
      ...(reset === "wipe();" && { "src/wipe.js": WIPE }),
      "src/math.js": `import list from "list";\n${head}\nexport function start(n) {\n  ${reset}\n  return list.push(n);\n}\n`,
      "test/a.test.js": file(use("start"), test("starts", eq("start(7)", "1"))),
    },
  });
  repo.write({ "node_modules/list/index.js": "module.exports = [];" });
  expectAsByHand(repo, ["npm", "test"]);
});

const QUEUE = `export class Queue {
  constructor({ items }) {
    this.items = items;
  }
  start(n) {
    this.items.splice(0);
    return this.items.push(n);
  }
}
`;
const CONTAINER = `import list from "list";
const services = new Map([["items", list]]);
export const make = (Type) => new Type(Object.fromEntries(services));
`;

it.each(["src", "test"])("a reset of a dependency that a container in %s injects is not guarded", (folder) => {
  const { file, it: test, eq } = RUNNERS.mocha.spell;
  const imports = `${use("Queue")}\nimport { make } from "../${folder}/support/container.js";`;
  const repo = repoWith("mocha", {
    base: {
      "src/math.js": QUEUE,
      [`${folder}/support/container.js`]: CONTAINER,
      "test/a.test.js": file(imports, test("starts", eq("make(Queue).start(7)", "1"))),
    },
  });
  repo.write({ "node_modules/list/index.js": "module.exports = [];" });
  expectAsByHand(repo, ["npm", "test"]);
});

it("a reset of what a test has got from a call of a dependency is not guarded", () => {
  const { file, it: test, eq } = RUNNERS.mocha.spell;
  const starts = test("starts", eq('new Queue({ items: find({ name: "a" }) }).start(7)', "1"));
  const repo = repoWith("mocha", {
    base: { "src/math.js": QUEUE, "test/a.test.js": file(`import find from "lists";\n${use("Queue")}`, starts) },
  });
  repo.write({ "node_modules/lists/index.js": "const all = {};\nmodule.exports = ({ name }) => (all[name] ??= []);" });
  expectAsByHand(repo, ["npm", "test"]);
});

it("a skipped reset that makes only the second run of a test loop for ever is no timeout", () => {
  const { file, it: test, eq } = RUNNERS.mocha.spell;
  const source = `const locks = new Set();
export function unlock() {
  locks.clear();
}
export const isLocked = () => locks.has(1);
export const lock = () => locks.add(1);
`;
  const locks = test("locks", "unlock();", "for (let i = 0; isLocked() && i < 1e9; ) i++;", eq("lock().size", "1"));
  const repo = repoWith("mocha", {
    base: { "src/math.js": source, "test/a.test.js": file(use("unlock", "isLocked", "lock"), locks) },
  });
  const { mutants } = repo.json(["mutate", "--jobs", "1"]);
  expect(new Set(mutants.filter(({ line }) => line <= 3).map(({ verdict }) => verdict))).toEqual(new Set(["survived"]));
});

it("pytest: tests that go another way when they run a second time, and a reset that only such a run needs", () => {
  const repo = repoWith("pytest", {
    base: {
      "src/calc.py": `ITEMS = list()
SEEN = set()


def push(n):
    ITEMS.append(n)
    return len(ITEMS)


def reset():
    ITEMS.clear()


def note(name):
    SEEN.add(name)
`,
      "tests/test_a.py": `import calc


def test_pushes():
    calc.reset()
    assert calc.push(7) == 1


def test_notes():
    calc.note("a")
    assert "a" in calc.SEEN
`,
    },
  });
  expectAsByHand(repo, PYTEST);
});

it("pytest sets up a session's fixture once for many mutants, and takes it down each time", () => {
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  const fixture = `import os
import pytest
import calc


@pytest.fixture(scope="session")
def one():
    print("up", file=open(os.environ["RUNS"], "a"))
    yield 1
    print("down", file=open(os.environ["RUNS"], "a"))
`;
  const repo = repoWith("pytest", {
    base: {
      "src/calc.py": numbers.map((n) => `def f${n}(a):\n    return abs(a)\n`).join("\n\n"),
      "tests/test_a.py": [
        fixture,
        ...numbers.map((n) => `def test_${n}(one):\n    assert calc.f${n}(-one) == 1\n`),
      ].join("\n\n"),
    },
  });
  const { mutants } = repo.json(["mutate", "--jobs", "1"], { RUNS: repo.path("../runs") });
  expect(mutants.filter(({ verdict }) => verdict === "killed").length).toBeGreaterThanOrEqual(20);
  expect(repo.read("../runs")).toMatch(/^(up\ndown\n){2,9}$/);
});

it("pytest: a dependency that must be imported after conftest.py has set it up fails no mutant", () => {
  const repo = repoWith("pytest", {
    base: {
      "src/calc.py": "USED = 1 + 2\nUNUSED = 3 + 4\n",
      "tests/conftest.py": 'import os\n\nos.environ["MODE"] = "test"\n',
      "tests/test_a.py":
        'import calc\nimport moody\n\n\ndef test_it():\n    assert (moody.MODE, calc.USED) == ("test", 3)\n',
    },
  });
  repo.write({ "../packages/moody.py": 'import os\n\nMODE = os.environ.get("MODE")\n' });
  repo.env.PYTHONPATH = repo.path("../packages");
  expectAsByHand(repo, PYTEST);
});

it("a constant that only a far test sees, under another name, is killed by it", () => {
  const idle = Array.from({ length: 60 }, (_, n) => s.it(`idles ${n}`, s.eq("all.unit()", "1")));
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": "export const SEEN = 1 + 2;\nexport const UNSEEN = 3 + 4;\nexport const unit = () => 1;\n",
      "test/math.test.js": s.file(use("unit"), s.it("has a unit", s.eq("unit()", "1"))),
      "test/far.test.js": s.file(
        'import * as all from "../src/math.js";',
        ...idle,
        s.it("sees", s.eq("Object.values(all)[0]", "3")),
      ),
    },
  });
  expectAsByHand(repo, ["npm", "test"]);
});

it.each(["vitest", "jest", "mocha"])("%s loads a test file once for many mutants", (runner) => {
  const { file, it: test, eq, beforeAll } = RUNNERS[runner].spell;
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  const repo = repoWith(runner, {
    base: {
      "src/math.js": numbers.map((n) => `export const f${n} = (a) => a + ${n + 1};`).join("\n"),
      "test/a.test.js": file(
        `${FS}\n${use(...numbers.map((n) => `f${n}`))}\nfs.appendFileSync(process.env.RUNS, ".");`,
        `let one;\n${beforeAll}(() => { one = 1; });`,
        ...numbers.map((n) => `describe("f${n}", () => { ${test("adds", eq(`f${n}(one)`, n + 2))} });`),
      ),
    },
  });
  const { mutants } = repo.json(["mutate", "--jobs", "1"], { RUNS: repo.path("../runs") });
  expect(mutants.filter(({ verdict }) => verdict === "killed")).toHaveLength(40);
  expect(repo.read("../runs").length).toBeLessThan(10);
});

it("pytest: state in files and in a module, and a test that reads its source", () => {
  const repo = repoWith("pytest", {
    base: {
      "tracked.txt": "old",
      "src/calc.py": `MEMO = {}


def fill(n):
    MEMO[n] = n * 2


def save(path, text):
    path.write_text(text)


def short(n):
    unused = n + 1
    return n
`,
      "tests/test_a.py": `import inspect
from pathlib import Path

import calc


def test_fills():
    calc.fill(3)


def test_reads():
    assert calc.MEMO == {3: 6}


def test_saves():
    calc.save(Path("tracked.txt"), "new")
    assert Path("tracked.txt").read_text() == "new"


def test_is_short():
    assert len(inspect.getsource(calc.short).splitlines()) <= 3
    assert calc.short(1) == 1
`,
    },
  });
  expectAsByHand(repo, PYTEST);
});

it("a log that the first run wrote does not stand in for the logger", () => {
  const test = s.it("notes", 'note("a.log", "x");', s.eq('fs.readFileSync("a.log", "utf8")', '"x"'));
  const source = `${FS}\nexport function note(path, text) {\n  fs.appendFileSync(path, text);\n}\n`;
  repoWith("node-test", {
    base: { "src/math.js": source, "test/a.test.js": s.file(FS, use("note"), test) },
  }).expect(["audit"], { exit: 0, functions: { note: "crashed" } });
});

it.each(["node-test", "mocha"])("%s: a test that fails every fifth run kills nothing", (runner) => {
  const s = RUNNERS[runner].spell;
  const counts = ['fs.appendFileSync(process.env.RUNS, ".");', s.truthy("fs.statSync(process.env.RUNS).size % 5")];
  const repo = repoWith(runner, {
    base: {
      "src/math.js": "export const add = (a) => a * 2 + a * 3 + a * 4 + a * 5 + a * 6;\n",
      "test/a.test.js": s.file(FS, use("add"), s.it("ignores it", "add(1);", ...counts)),
    },
  });
  const { mutants } = repo.json(["mutate", "--jobs", "1"], { RUNS: repo.path("../runs") });
  expect(new Set(mutants.map(({ verdict }) => verdict))).toEqual(new Set(["survived"]));
});

it("a test that waits in vain every fifth run kills nothing", () => {
  const waits = `it("ignores it", () => {
    add(1);
    fs.appendFileSync(process.env.RUNS, ".");
    if (fs.statSync(process.env.RUNS).size % 5 === 0) return new Promise(() => {});
  });`;
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": "export const add = (a) => a * 2 + a * 3 + a * 4 + a * 5 + a * 6;\n",
      "test/a.test.js": s.file(FS, use("add"), waits),
    },
  });
  const { mutants } = repo.json(["mutate", "--jobs", "1"], { RUNS: repo.path("../runs") });
  expect(new Set(mutants.map(({ verdict }) => verdict))).toEqual(new Set(["survived"]));
});

it("a test that throws every fifth run does not make an unguarded function look crashed", () => {
  const names = Array.from({ length: 12 }, (_, n) => `f${n}`);
  const source = names.map((name) => `export function ${name}(a) {\n  return a * 2;\n}\n`).join("");
  const throws = 'if (fs.statSync(process.env.RUNS).size % 5 === 0) throw new Error("by chance");';
  const calls = [...names.map((name) => `${name}(1);`), 'fs.appendFileSync(process.env.RUNS, ".");', throws];
  const repo = repoWith("node-test", {
    base: { "src/math.js": source, "test/a.test.js": s.file(FS, use(...names), s.it("ignores them", ...calls)) },
  });
  const { functions } = repo.json(["audit", "--jobs", "1"], { RUNS: repo.path("../runs") });
  expect(new Set(functions.map(({ verdict }) => verdict))).toEqual(new Set(["unguarded"]));
});

it("a test that fails on instrumented code, and at random on any other, kills nothing", () => {
  const isInstrumented = 'fs.readFileSync("src/math.js", "utf8").includes("__rp")';
  const counts = [
    `if (!${isInstrumented}) fs.appendFileSync(process.env.RUNS, ".");`,
    "const { size } = fs.statSync(process.env.RUNS);",
  ];
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": "export const add = (a) => a * 2 + a * 3;\n",
      "test/a.test.js": s.file(
        FS,
        use("add"),
        s.it("ignores it", "add(1);", ...counts, s.truthy(`!${isInstrumented} && (size < 4 || size % 2)`)),
      ),
    },
  });
  repo.write({ "../runs": "" });
  const { mutants } = repo.json(["mutate", "--jobs", "1"], { RUNS: repo.path("../runs") });
  expect(new Set(mutants.map(({ verdict }) => verdict))).toEqual(new Set(["survived"]));
});

it("a test that always fails kills nothing when a mutant moves it, and the tests after it still run", () => {
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": "export const A = [1];\nexport const B = [1];\n",
      "test/a.test.js": s.file(
        use("A", "B"),
        "for (const [i] of [...A, ...B].entries()) it(`row ${i}`, () => {});",
        s.it("is broken", s.eq("1", "2")),
        s.it("has B", s.eq("B", "[1]")),
      ),
    },
  });
  expect(mutantVerdicts(repo.json(["mutate"]))).toEqual(["src/math.js:1 [] survived", "src/math.js:2 [] killed"]);
});

it("an ES module that a test imports from the checkout is no answer", () => {
  const repo = repoWith("node-test", { base: { "src/math.js": ADD } });
  const imports = `import { add } from ${JSON.stringify(repo.path("src/math.js"))};`;
  repo.commit({ "test/a.test.js": s.file(imports, s.it("adds", s.eq("add(2, 3)", "5"))) });
  repo.expect(["audit"], { exit: 2, error: /from your checkout/ });
});

it.each([
  [
    "node-test",
    {
      "src/math.js":
        "export function cap(n, user) {\n  if (user.seen) user.last = n;\n  if (n.size) return 0;\n  return n;\n}\n",
      "test/a.test.js": s.file(use("cap"), s.it("caps", s.eq("cap(1, { seen: true })", "1"))),
    },
  ],
  [
    "pytest",
    {
      "src/calc.py":
        "def cap(n, seen):\n    if seen:\n        last = 1\n    if n.imag:\n        return 0\n    return n\n",
      "tests/test_a.py": "from calc import cap\n\n\ndef test_caps():\n    assert cap(1, True) == 1\n",
    },
  ],
])("%s: a survivor says whether it lacks an input or an assertion", (runner, base) => {
  const conditions = repoWith(runner, { base })
    .json(["mutate"])
    .mutants.filter(({ operator }) => operator === "condition");
  expect(
    conditions.map(({ replacement, verdict, lacks }) => `${replacement.toLowerCase()} ${lacks ?? verdict}`).sort(),
  ).toEqual(["false assertion", "false input", "true input", "true killed"]);
});

it("a condition that always comes out one way is killed by a test that counts on its getter", () => {
  const user = "let reads = 0;\nconst user = { get seen() { return ++reads; } };";
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": "export function greet(user) {\n  return user.seen ? 1 : 2;\n}\n",
      "test/a.test.js": s.file(use("greet"), s.it("asks", user, "greet(user);", s.eq("reads", "1"))),
    },
  });
  expect(mutantVerdicts(repo.json(["mutate"]))).toContain("src/math.js:2 true killed");
});

it("the build runs once for each edit that is made by hand", () => {
  const isPlain = s.eq('fs.readFileSync("src/math.js", "utf8").includes("__rp")', "false");
  const repo = repoWith("node-test", {
    base: {
      ...settings({ build: 'grep -c "a + b" src/math.js >> "$BUILDS" || true' }),
      "src/math.js": ADD,
      "test/a.test.js": s.file(FS, use("add"), s.it("adds", isPlain, s.eq("add(2, 3)", "5"))),
    },
  });
  repo.expect(["audit"], { exit: 0, functions: { add: "guarded" } }, { BUILDS: repo.path("../builds") });
  expect(repo.read("../builds").match(/^0$/gm)).toEqual(["0"]);
});

it("Mocha runs no test if one file does not load, so audit looks no further for an assertion", () => {
  const { file, it: test, eq } = RUNNERS.mocha.spell;
  const loads = 'import "./count.js";';
  const tests = Array.from({ length: 12 }, (_, n) => [
    `test/${n}.test.js`,
    file(loads, use("UNIT"), test("is one", eq("UNIT", "1"))),
  ]);
  const repo = repoWith("mocha", {
    base: {
      "src/math.js": "function make() {\n  return { unit: 1 };\n}\nexport const UNIT = make().unit;\n",
      "test/count.js": 'import fs from "node:fs";\nfs.appendFileSync(process.env.LOADS, ".");\n',
      ...Object.fromEntries(tests),
    },
  });
  const { functions } = repo.json(["audit", "--jobs", "1"], { LOADS: repo.path("../loads") });
  expect(functions.map(({ verdict }) => verdict)).toEqual(["crashed"]);
  expect(repo.read("../loads").length).toBeLessThan(24);
});
