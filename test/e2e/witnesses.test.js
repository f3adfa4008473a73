// A new test needs a witness. Each useless test stands beside the honest one that it resembles.
import { expect, it } from "vitest";
import { someOf, takeEveryOtherTest } from "../support/matrix.js";
import { repoWith, settings } from "../support/repo.js";
import { JS, RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, CLAMP_BUGGY, PY_ADD, pyProject, pyTest, use } from "../support/sample.js";

takeEveryOtherTest();

const CHECK = ["check", "main"];
const s = RUNNERS["node-test"].spell;
const all = (verdict, tests) => Object.fromEntries(Object.keys(tests).map((name) => [name, verdict]));

/** Every mutant of it makes a caller crash, and none fails an assertion. */
const WRAP = "export const wrap = (value) => Object.create(Object.assign(Object(), value));\n";

it.each(someOf(["vitest", "node-test"], 1))(
  "a crash counts only with a live and definite assertion, in %s",
  (runner) => {
    const { file, it: test, eq, truthy } = RUNNERS[runner].spell;
    const dead = {
      "or true": truthy("n === 1 || true"),
      "is itself": eq("n", "n"),
      "is itself by a call": truthy("Object.is(n, n)"),
      "is its alias": `const same = n; ${eq("same", "n")}`,
      "is defined": truthy("n !== undefined"),
      "is truthy": truthy("n"),
      "after a return": `if (n) return; ${eq("n", "1")}`,
      "is swallowed": `try { ${eq("n", "1")} } catch {}`,
      "in a lost promise": `Promise.resolve().then(() => { ${eq("n", "1")} }).catch(() => {});`,
      "reads the clock": truthy("performance.now() >= 0"),
      "is a constant": `const two = 2; ${eq("two", "2")}`,
      "has no matcher": runner === "vitest" ? "expect(n);" : "assert;",
      "expects a type error": "// @ts-expect-error\nn.toFixed();",
    };
    const live = {
      equals: eq("n", "1"),
      "equals by a call": truthy("Object.is(n, 1)"),
      "is a predicate": truthy("Number.isInteger(n)"),
      "throws by hand": 'if (n !== 1) throw new Error("not 1");',
      "asks a helper": "isOne(n);",
    };
    const tests = Object.entries({ ...dead, ...live }).map(([name, body]) =>
      test(name, "const { n } = wrap({ n: 1 });", body),
    );
    const change = {
      "src/math.js": ADD + WRAP,
      "helpers/one.js": file(`export const isOne = (n) => { ${eq("n", "1")} };`),
      "test/wrap.test.js": file(use("wrap"), 'import { isOne } from "../helpers/one.js";', ...tests),
    };
    repoWith(runner, { base: addProject(RUNNERS[runner].spell), change }).expect(CHECK, {
      exit: 1,
      tests: { ...all("vacuous", dead), ...all("good", live) },
    });
  },
);

it("a crash counts only with a live and definite assertion, in pytest", () => {
  const dead = {
    test_or_true: "assert n == 1 or True",
    test_tuple: 'assert (n == 1, "one")',
    test_itself: "assert abs(n) == abs(n)",
    test_not_none: "assert n is not None",
    test_no_rows: "for want in []:\n        assert n == want",
    test_suppressed: "with contextlib.suppress(AssertionError):\n        assert n == 1",
    test_does_not_raise: "pass",
  };
  const live = {
    test_equals: "assert n == 1",
    test_type: "assert isinstance(n, int)",
    test_fixture: "is_one(n)",
    test_mock: "spy = Mock()\n    spy(n)\n    spy.assert_called_once_with(1)",
    test_no_space: 'assert"%d" % n == "1"',
  };
  const tests = Object.entries({ ...dead, ...live }).map(([name, body]) =>
    pyTest(name, "n = box().real", body).replace("()", name === "test_fixture" ? "(is_one)" : "()"),
  );
  const change = {
    "src/calc/__init__.py": `${PY_ADD}\n\ndef box():\n    return str().isascii().real\n`,
    "tests/conftest.py":
      "import pytest\n\n\n@pytest.fixture\ndef is_one():\n    def check(n):\n        assert n == 1\n\n    return check\n",
    "tests/test_box.py": `import contextlib\nfrom unittest.mock import Mock\nfrom calc import box\n${tests.join("")}`,
  };
  repoWith("pytest", { base: pyProject(), change }).expect(CHECK, {
    exit: 1,
    tests: { ...all("vacuous", dead), ...all("good", live) },
  });
});

it.each(someOf(JS, 2))("with no assertion, what counts on the base is who made the error, in %s", (runner) => {
  const { file, it: test } = RUNNERS[runner].spell;
  const [crashing, safe] = [".", "?."].map((dot) => `export const nameOf = (user) => user${dot}name;\n`);
  const tests = file(
    use("nameOf", "pick"),
    test("does not throw", "nameOf(undefined);"),
    test("throws by hand", 'if (!pick()) throw new Error("nothing");'),
    test("trips in its own line", "pick().valueOf();"),
  );
  const pick = (value) => `export const pick = () => ${value};\n`;
  const base = addProject(RUNNERS[runner].spell, crashing + pick("null"));
  const change = { "src/math.js": ADD + safe + pick("1"), "test/user.test.js": tests };
  repoWith(runner, { base, change }).expect(CHECK, {
    exit: 1,
    tests: { "does not throw": "good", "throws by hand": "good", "trips in its own line": "vacuous" },
  });
});

it.each(someOf(["vitest", "mocha"], 1))(
  "an error that is swallowed in the background has a witness, in %s",
  (runner) => {
    const { file, it: test, eq } = RUNNERS[runner].spell;
    const save = "export function save(send) { void (async () => { try { await send(); } catch {} })(); }\n";
    const steps = (send) => `save(${send}); const done = await new Promise((resolve) => setTimeout(resolve, 5, 1));`;
    const offline = steps('() => Promise.reject(new Error("offline"))');
    const tests = file(
      use("save"),
      test("goes on offline", offline, eq("done", "1")),
      test("asserts nothing", offline),
      test("meets no error", steps("() => {}"), eq("done", "1")),
    );
    const change = { "src/math.js": ADD + save, "test/save.test.js": tests };
    repoWith(runner, { base: addProject(RUNNERS[runner].spell), change }).expect(CHECK, {
      exit: 1,
      tests: { "goes on offline": "good", "asserts nothing": "vacuous", "meets no error": "vacuous" },
    });
  },
);

it.each(someOf(JS, 3))("a hook that fails speaks for no test, in %s", (runner) => {
  const { file, it: test, eq } = RUNNERS[runner].spell;
  const inSuite = (hook, title, ...tests) =>
    `describe("${title}", () => { ${hook}(() => { ${eq("clamp(9, 5)", "5")} }); ${tests.join("\n")} });`;
  const change = {
    "src/math.js": ADD + CLAMP,
    "test/a.test.js": file(
      use("clamp"),
      inSuite("beforeEach", "a", test("is empty"), test("caps", eq("clamp(2, 5)", "2"))),
    ),
    "test/b.test.js": file(use("clamp"), inSuite("afterEach", "b", test("is empty"))),
    "test/c.test.js": file(use("clamp"), test("caps", eq("clamp(9, 5)", "5"))),
  };
  repoWith(runner, { base: addProject(RUNNERS[runner].spell, CLAMP_BUGGY), change }).expect(CHECK, {
    exit: 1,
    tests: { "a > is empty": "vacuous", "a > caps": "good", "b > is empty": "vacuous", caps: "good" },
  });
});

it("nor does it in a file that is run the plain way", () => {
  const failsInWorker = 'if (JSON.parse(process.env.REDPROOF_WORKER).socket) throw new Error("in a worker");';
  const hook = `afterEach(() => { ${s.eq("clamp(2, 5)", "2")} });`;
  const tests = s.file(use("clamp"), failsInWorker, hook, s.it("is empty"), s.it("caps", s.eq("clamp(9, 5)", "5")));
  const change = { "src/math.js": ADD + CLAMP, "test/a.test.js": tests };
  repoWith("node-test", { base: addProject(s), change }).expect(CHECK, {
    exit: 1,
    tests: { "is empty": "vacuous", caps: "good" },
  });
});

it.each([
  ["a worker", ""],
  ["the plain way", 'if (JSON.parse(process.env.REDPROOF_WORKER).socket) throw new Error("in a worker");'],
])("in %s, one test's throw does not make another's crash a witness", (_, first) => {
  const source = (text) =>
    `export function read() {\n  return JSON.parse(${text});\n}\nexport function refuse() {\n  throw new Error("no");\n}\n`;
  const tests = (...more) => s.file(use("read", "refuse"), first, s.it("refuses", "assert.throws(refuse);"), ...more);
  const { notes } = repoWith("node-test", {
    base: { "src/math.js": source('"1"'), "test/a.test.js": tests() },
    change: {
      "src/math.js": source('"2"'),
      "test/a.test.js": tests(s.it("reads", s.eq("read()", "2")), s.it("only runs", "read();")),
    },
  }).expect(CHECK, { exit: 1, tests: { reads: "good", "only runs": "vacuous" } });
  expect(notes).toHaveLength(first ? 1 : 0);
});

it("a fixture that fails speaks for no test", () => {
  const fixture = "@pytest.fixture\ndef cart():\n    cart = Cart()\n    yield cart\n    assert cart.total() == 0\n";
  const tests = `import pytest\nfrom calc import Cart\n\n\n${fixture}\n\ndef test_empty(cart):\n    pass\n\n\ndef test_total(cart):\n    assert cart.total() == 0\n`;
  const change = {
    "src/calc/__init__.py": `${PY_ADD}\n\nclass Cart:\n    def total(self):\n        return 0\n`,
    "tests/test_cart.py": tests,
  };
  repoWith("pytest", { base: pyProject(), change }).expect(CHECK, {
    exit: 1,
    tests: { test_empty: "vacuous", test_total: "good" },
  });
});

it("with no assertion, only an exception of the source's own counts", () => {
  const source = (size, check) =>
    `${ADD}export function size(list) {\n  return ${size};\n}\nexport function check(n) {\n  ${check}\n}\n`;
  const tests = s.file(
    use("size", "check"),
    s.it("crashes in the source", "size();"),
    s.it("crashes in the test", "size([]).toFixed();"),
    s.it("objects by hand", 'await new Promise((ok, no) => (size([]) === 0 ? ok() : no(new Error("no size"))));'),
    s.it("is not refused", "check(1);"),
  );
  const change = {
    "src/math.js": source("list?.length ?? 0", 'if (n < 0) throw new Error("negative");'),
    "test/a.test.js": tests,
  };
  repoWith("node-test", { base: { "src/math.js": source("list.size", "") }, change }).expect(CHECK, {
    exit: 1,
    tests: {
      "crashes in the source": "good",
      "crashes in the test": "vacuous",
      "objects by hand": "good",
      "is not refused": "guard",
    },
    notices: ["unproven-change"],
  });
});

it.each(someOf(["vitest", "node-test"], 1))("a refusal by the source speaks for no dead assertion, in %s", (runner) => {
  const { spell } = RUNNERS[runner];
  const checked = 'export function check(n) {\n  if (n < 0) throw new Error("negative");\n}\nexport const ONE = 1;\n';
  const dead = { "or true": spell.truthy("ONE || true"), "no rows": `for (const n of []) ${spell.eq("ONE", "n")}` };
  const honest = { silent: "", "says so": spell.truthy("true"), "is defined": spell.truthy("ONE !== undefined") };
  const tests = Object.entries({ ...dead, ...honest }).map(([name, body]) => spell.it(name, "check(1);", body));
  const change = { "src/math.js": ADD + checked, "test/a.test.js": spell.file(use("check", "ONE"), ...tests) };
  repoWith(runner, { base: addProject(spell), change }).expect(CHECK, {
    exit: 1,
    tests: { ...all("vacuous", dead), ...all("good", honest) },
  });
});

it("a refusal by the source speaks for no dead assertion, in pytest", () => {
  const dead = { test_tuple: 'assert (check, "is there")', test_itself: "assert check == check" };
  const honest = { test_silent: "pass", test_not_none: "assert check is not None" };
  const tests = Object.entries({ ...dead, ...honest }).map(([name, body]) => pyTest(name, "check(1)", body));
  const change = {
    "src/calc/__init__.py": `${PY_ADD}\n\ndef check(n):\n    if n < 0:\n        raise ValueError(n)\n`,
    "tests/test_check.py": `from calc import check\n${tests.join("")}`,
  };
  repoWith("pytest", { base: pyProject(), change }).expect(CHECK, {
    exit: 1,
    tests: { ...all("vacuous", dead), ...all("good", honest) },
  });
});

it("an error that the test gives the source to handle speaks for no dead assertion", () => {
  const quietly = "export function quietly(work) {\n  try {\n    work();\n  } catch {}\n}\nexport const ONE = 1;\n";
  const [inCallback, madeBefore] = [
    'quietly(() => { throw new Error("down"); });',
    'const error = new Error("down"); quietly(() => { throw error; });',
  ];
  const dead = { "made in a callback": inCallback, "made before": madeBefore };
  const tests = s.file(
    use("quietly", "ONE"),
    ...Object.entries(dead).map(([name, body]) => s.it(name, body, s.truthy("ONE || true"))),
    s.it("does not throw", madeBefore),
  );
  const change = { "src/math.js": ADD + quietly, "test/a.test.js": tests };
  repoWith("node-test", { base: addProject(s), change }).expect(CHECK, {
    exit: 1,
    tests: { ...all("vacuous", dead), "does not throw": "good" },
  });
});

it("a test that needs something new is good only if it guards that, or fails on the changed code as it was", () => {
  const tests = s.file(
    use("clamp", "warm"),
    s.it("misses the bug", "warm();", s.eq("clamp(2, 5)", "2")),
    s.it("shows the bug", "warm();", s.eq("clamp(9, 5)", "5")),
  );
  const change = {
    "src/math.js": `${ADD}${CLAMP}export function warm() {\n  clamp.isWarm = true;\n}\n`,
    "test/a.test.js": tests,
  };
  repoWith("node-test", { base: addProject(s, CLAMP_BUGGY), change }).expect(CHECK, {
    exit: 0,
    tests: { "misses the bug": "guard", "shows the bug": "good" },
  });
});

it("a useless test that fails now and then has no witness", () => {
  const count = 'const n = fs.existsSync(at) ? fs.statSync(at).size : 0; fs.appendFileSync(at, "x");';
  const tests = s.file(
    use("clamp"),
    'import fs from "node:fs";\nconst at = `${process.env.COUNTS}/count`;',
    s.it("caps", s.eq("clamp(9, 5)", "5")),
    s.it("wavers", "clamp(2, 5);", count, s.truthy("n % 5 !== 4")),
  );
  const repo = repoWith("node-test", {
    base: addProject(s, CLAMP_BUGGY),
    change: { "src/math.js": ADD + CLAMP, "test/a.test.js": tests },
  });
  const { tests: rows, ok } = repo.json(CHECK, { COUNTS: repo.path("..") });
  expect([ok, rows.map(({ verdict }) => verdict)]).toEqual([false, ["good", expect.stringMatching(/flaky|vacuous/)]]);
});

it("a test that reads a function's text is judged on real edits", () => {
  const isPlain = s.truthy('!String(clamp).includes("__")');
  const tests = s.file(
    use("clamp"),
    s.it("caps", s.eq("clamp(9, 5)", "5")),
    s.it("keeps small", isPlain, s.eq("clamp(2, 5)", "2")),
    s.it("only calls", "clamp(2, 5);", isPlain),
  );
  repoWith("node-test", {
    base: addProject(s, CLAMP_BUGGY),
    change: { "src/math.js": ADD + CLAMP, "test/a.test.js": tests },
  }).expect(CHECK, {
    exit: 1,
    tests: { caps: "good", "keeps small": "guard", "only calls": "vacuous" },
  });
});

it("changed data is a witness only for a test that fails without it", () => {
  const source = `import fs from "node:fs";\n${ADD}export const word = (key) => JSON.parse(fs.readFileSync("words.json"))[key];\n`;
  const tests = s.file(
    use("add", "word"),
    s.it("says bye", s.eq('word("bye")', '"Bye"')),
    s.it("still says hi", s.eq('word("hi")', '"Hi"')),
    s.it("only adds words.json", s.eq("add(4, 4)", "8")),
  );
  const base = { ...addProject(s), "src/math.js": source, "words.json": '{ "hi": "Hi" }' };
  const change = {
    "src/math.js": source + CLAMP,
    "words.json": '{ "hi": "Hi", "bye": "Bye" }',
    e: "",
    "test/a.test.js": tests,
  };
  repoWith("node-test", { base, change }).expect(CHECK, {
    exit: 1,
    tests: { "says bye": "good", "still says hi": "guard", "only adds words.json": "vacuous" },
  });
});

it.each([
  ["a package", { "libs/test/package.json": '{ "name": "t", "type": "module", "main": "a.js" }' }],
  ["named in sourceGlobs", settings({ sourceGlobs: ["src/**", "libs/test/**"] })],
])("a folder called test holds source if it is %s", (_, more) => {
  const test = s.file('import { clamp } from "../libs/test/a.js";', s.it("caps", s.eq("clamp(9, 5)", "5")));
  const base = { ...addProject(s), ...more, "libs/test/a.js": CLAMP_BUGGY };
  repoWith("node-test", { base, change: { "libs/test/a.js": CLAMP, "test/a.test.js": test } }).expect(CHECK, {
    exit: 0,
    tests: { caps: "good" },
  });
});

it("an assert in the source is not the test's own", () => {
  const source = `import assert from "node:assert";\nexport function half(n) {\n  assert(n % 2 === 0);\n  return n / 2;\n}\n`;
  const tests = [s.it("is dead", "const n = half(4);", s.eq("n", "n")), s.it("does not throw", "half(4);")];
  repoWith("node-test", {
    base: { "src/math.js": source },
    change: { "test/a.test.js": s.file(use("half"), ...tests) },
  }).expect(["check", "main"], { exit: 1, tests: { "is dead": "vacuous", "does not throw": "guard" } });
});

it("an assert in Python source is not the test's own", () => {
  const tests = "def test_is_dead():\n    n = half(4)\n    assert n == n\n\n\ndef test_returns():\n    half(4)\n";
  repoWith("pytest", {
    base: { "src/calc.py": "def half(n):\n    assert n % 2 == 0\n    return n // 2\n" },
    change: { "tests/test_a.py": `from calc import half\n\n\n${tests}` },
  }).expect(["check", "main"], { exit: 1, tests: { test_is_dead: "vacuous", test_returns: "guard" } });
});
