// What one trial leaves behind, or a new process lacks, must not change a verdict.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { describe, expect, it } from "vitest";
import { digest } from "../../src/support/hash.ts";
import { takeEveryOtherTest } from "../support/matrix.js";
import { mutantVerdicts, repoWith, settings, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, PY_CLAMP, use } from "../support/sample.js";

takeEveryOtherTest();

const s = RUNNERS["node-test"].spell;
const audit = (runner, base, expected) => repoWith(runner, { base }).expect(["audit", "--jobs", "1"], expected);
const verdicts = ({ functions }) => functions.map(({ verdict }) => verdict).sort();

it.each([
  ["the project", '"."'],
  ["the home folder", "os.homedir()"],
  ["its cache", 'os.homedir() + "/.cache"'],
  ["the temporary folder", "os.tmpdir()"],
])("a file that the first run wrote in %s does not stand in for the function that writes it", (_, folder) => {
  const base = {
    "src/math.js": `import fs from "node:fs";\nexport function save(path) {\n  fs.writeFileSync(path, "x");\n}\n`,
    "test/a.test.js": s.file(
      `import fs from "node:fs";\nimport os from "node:os";\n${use("save")}`,
      s.it("saves", `const path = ${folder} + "/a.txt";`, "save(path);", s.eq("fs.existsSync(path)", "true")),
    ),
  };
  audit("node-test", base, { exit: 0, functions: { save: "guarded" } });
});

it("a file that a Python test wrote in the home folder does not stand in for the function that writes it", () => {
  const base = {
    "src/calc.py": "def save(path):\n    path.write_text('x')\n",
    "tests/test_a.py":
      "from pathlib import Path\nfrom calc import save\n\n\ndef test_save():\n    save(Path.home() / 'a')\n    assert (Path.home() / 'a').exists()\n",
  };
  audit("pytest", base, { exit: 0, functions: { save: "guarded" } });
});

it("what a later Vitest project's global set-up writes is not swept away", () => {
  const v = RUNNERS.vitest.spell;
  const project = (name, more) => `{ test: { name: "${name}", include: ["test/${name}.test.js"], ${more} } }`;
  const base = {
    "vitest.config.js": `export default { test: { projects: [${project("a", "")}, ${project("b", 'globalSetup: "./test/seed.js"')}] } };`,
    "test/seed.js": 'import fs from "node:fs";\nexport default () => fs.writeFileSync("seed.txt", "");\n',
    "src/math.js": ADD,
    "test/a.test.js": v.file(v.it("idles", v.eq("1", "1"))),
    "test/b.test.js": v.file(
      'import fs from "node:fs";',
      use("add"),
      v.it("is seeded", "add(1, 1);", v.eq('fs.existsSync("seed.txt")', "true")),
    ),
  };
  expect(audit("vitest", base, { exit: 1, functions: { add: "unguarded" } }).notes).toEqual([]);
});

it.each([[[]], [["--isolate"]]])("the end of a Vitest worker's fixture is part of the trial %j", (flags) => {
  const test = `import { test } from "vitest";\n${use("add")}
const own = test.extend({ sum: [async ({}, use) => { await use(1); add(1, 1).toFixed(); }, { scope: "worker" }] });
own("uses it", ({ sum }) => {});`;
  const repo = repoWith("vitest", { base: { "src/math.js": ADD, "test/a.test.js": test } });
  repo.expect(["audit", ...flags], { exit: 0, functions: { add: "crashed" } });
});

it("a server that a test leaves listening is closed, and the worker goes on", () => {
  const listens =
    'await new Promise((resolve, reject) => net.createServer().on("error", reject).listen(41875, "127.0.0.1", resolve));';
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": ADD,
      "test/a.test.js": s.file(
        'import fs from "node:fs";\nimport net from "node:net";',
        use("add"),
        s.it("listens", 'fs.appendFileSync(process.env.PIDS, process.pid + "\\n");', listens, s.eq("add(2, 3)", "5")),
      ),
    },
  });
  const env = { PIDS: repo.path("../pids") };
  expect(repo.expect(["mutate", "--jobs", "1"], { exit: 0 }, env).notes).toEqual([]);
  // The worker of the first run has written outside the snapshot, so mutants get another.
  const [, ...ofMutants] = repo.read("../pids").trim().split("\n");
  expect([ofMutants.length > 1, new Set(ofMutants).size]).toEqual([true, 1]);
});

it("a pytest server that is killed while its fork runs on gives no mutant another's result", () => {
  const test = `import os\nfrom calc import clamp\n\n\ndef test_caps():
    capped = clamp(9, 5)
    once = open(os.environ["ONCE"], "a")
    if capped != 5 and once.tell() == 0:
        print("done", file=once, flush=True)
        os.kill(os.getppid(), 9)
    assert capped == 5\n`;
  const repo = repoWith("pytest", { base: { "src/calc.py": PY_CLAMP, "tests/test_a.py": test } });
  const env = { ONCE: repo.path("../once") };
  const [disturbed, calm] = [1, 2].map(() => mutantVerdicts(repo.json(["mutate", "--jobs", "1", "--no-cache"], env)));
  expect([repo.read("../once"), disturbed]).toEqual(["done\n", calm]);
});

it("an ignored link into the checkout leads into the snapshot", () => {
  const test = s.it("writes", 'fs.writeFileSync("storage/db.txt", "test");', s.eq("add(2, 3)", "5"));
  const repo = repoWith("node-test", {
    base: { "src/math.js": ADD, "test/a.test.js": s.file('import fs from "node:fs";', use("add"), test) },
  });
  repo.write({ "var/storage/db.txt": "precious", ".git/info/exclude": "var\n/storage\n" });
  fs.symlinkSync("var/storage", repo.path("storage"));
  repo.expect(["audit"], { exit: 0, functions: { add: "guarded" } });
  expect(repo.read("var/storage/db.txt")).toBe("precious");
});

it("stale build output is refused where git keeps its folder", () => {
  const test = s.file('import { add } from "../dist/math.js";', s.it("adds", s.eq("add(2, 3)", "5")));
  const base = { "src/math.js": ADD, "test/a.test.js": test, "dist/.gitkeep": "", ".gitignore": "dist/*\n!.gitkeep\n" };
  const repo = repoWith("node-test", { base });
  repo.write({ "dist/math.js": ADD });
  repo.expect(["audit"], { exit: 2, error: /loads build output/ });
});

describe("a large ignored folder", () => {
  const withLarge = (folder, ...body) => {
    const test = s.file(`import fs from "node:fs";\n${use("add")}`, s.it("adds", ...body, s.eq("add(2, 3)", "5")));
    const repo = repoWith("node-test", { base: { "src/math.js": ADD, "test/a.test.js": test } });
    const files = Array.from({ length: 5001 }, (_, i) => [`${folder}/${i}.js`, "//"]);
    repo.write({ ...Object.fromEntries(files), ".git/info/exclude": `${folder}\n` });
    return repo;
  };
  const guarded = { exit: 0, functions: { add: "guarded" } };

  it("is copied if a test names it, and the original stays as it is", () => {
    const repo = withLarge("data", 'fs.appendFileSync("data/1.js", fs.readFileSync("data/2.js"));');
    repo.git("config", "submodule.recurse", "true");
    repo.expect(["audit", "--jobs", "1"], guarded);
    expect(repo.read("data/1.js")).toBe("//");
  });

  it("is left out if nothing names it", () => {
    withLarge("data", s.eq('fs.readdirSync(".").filter((name) => /^dat/.test(name))', "[]")).expect(["audit"], guarded);
  });

  it("is refused as stale build output however large it is", () => {
    withLarge("dist", 'await import("../dist/7.js");').expect(["audit"], { exit: 2, error: /loads build output/ });
  });

  it("past the limit is refused, until the configuration shares it", () => {
    const repo = withLarge("data", s.eq('fs.existsSync("data/1.js")', "true"));
    fs.truncateSync(repo.path("data/0.js"), 2.1e9);
    repo.expect(["audit"], { exit: 2, error: /data, and it is too large to copy/ });
    repo.commit(settings({ shared: ["data/"] }));
    repo.expect(["audit"], guarded);
  });
});

it("a global that the first run set does not stand in for the function that sets it", () => {
  const result = audit(
    "node-test",
    {
      "src/math.js": "function install() {\n  globalThis.unit = 5;\n}\ninstall();\n",
      "test/a.test.js": s.file('import "../src/math.js";', s.it("installs", s.eq("globalThis.unit", "5"))),
    },
    { exit: 0 },
  );
  expect(verdicts(result)).toEqual(["guarded"]);
});

it("a test that a dependency's variable switches on runs in every file", () => {
  const test = (name, call) =>
    s.file(`import "envy";\n${use(name)}`, `it("${name}", { skip: !process.env.ENVY }, () => { ${s.eq(call, "5")} });`);
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": `${ADD}\nexport function five() {\n  return 5;\n}\n`,
      "test/a.test.js": test("add", "add(2, 3)"),
      "test/b.test.js": test("five", "five()"),
    },
  });
  repo.write({ "test/node_modules/envy/index.js": 'process.env.ENVY = "1";', ".git/info/exclude": "node_modules\n" });
  expect(verdicts(repo.expect(["audit", "--jobs", "1"], { exit: 0 }))).toEqual(["guarded", "guarded"]);
});

it("a seed set on import holds in every Python trial", () => {
  const result = audit(
    "pytest",
    {
      "src/calc.py": "import random\n\n\ndef pick():\n    return random.random()\n",
      "tests/test_a.py":
        "import random\nfrom calc import pick\n\nrandom.seed(42)\n\n\ndef test_pick():\n    assert pick() == random.Random(42).random()\n",
    },
    { exit: 0 },
  );
  expect(verdicts(result)).toEqual(["guarded"]);
});

it("stale build output is refused when only a child process loads it", () => {
  const repo = repoWith("node-test", {
    base: {
      "src/math.js": ADD,
      "test/a.test.js": s.file(
        'import { execFileSync } from "node:child_process";',
        s.it("runs", s.eq('String(execFileSync("node", ["dist/cli.js"]))', '"ok\\n"')),
      ),
    },
  });
  repo.write({ "dist/cli.js": 'console.log("ok");', ".git/info/exclude": "dist\n" });
  repo.expect(["audit"], { exit: 2 });
});

it("a run that is answered from the cache still clears what a killed run left", () => {
  const repo = repoWith("node-test", {
    base: { "src/math.js": ADD, "test/a.test.js": s.file(use("add"), s.it("adds", s.eq("add(2, 3)", "5"))) },
  });
  const env = { TMPDIR: tempDir() };
  repo.expect(["audit"], { exit: 0 }, env);
  const { pid } = spawnSync("true");
  fs.mkdirSync(`${env.TMPDIR}/redproof-${digest(os.hostname()).slice(0, 4)}-${pid}-x`);
  repo.expect(["audit"], { exit: 0 }, env);
  expect(fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith("redproof-"))).toEqual([]);
});

describe("a pytest file that needs what another one imports", () => {
  const [first, needy] = ["import xml.sax\n\n\ndef test_first():\n    pass\n", "import xml\n\nimport calc\n\n\n"];
  const test = (claim) => `${needy}def test_needy():\n    assert xml.sax.parse\n    ${claim}\n`;

  it("kills no mutant for the lack of it", () => {
    const base = { "src/calc.py": "LIMIT = 1 + 2\n", "tests/test_a.py": first, "tests/test_b.py": test("calc.LIMIT") };
    const { mutants } = repoWith("pytest", { base }).json(["mutate", "--jobs", "1"]);
    expect(new Set(mutants.map(({ verdict }) => verdict))).toEqual(new Set(["survived"]));
  });

  it("is not broken", () => {
    repoWith("pytest", {
      base: { "src/calc.py": "def limit():\n    return 2\n", "tests/test_a.py": first },
      change: { "src/calc.py": "def limit():\n    return 3\n", "tests/test_b.py": test("assert calc.limit() == 3") },
    }).expect(["check", "main"], { exit: 0, tests: { test_needy: "good" } });
  });
});

it("a line separator in a test's name does not cut the worker's message", () => {
  const base = {
    "src/math.js": ADD,
    "test/a.test.js": s.file(use("add"), s.it("a\u2028b\u2029", s.eq("add(2, 3)", "5"))),
  };
  expect(audit("node-test", base, { exit: 0, functions: { add: "guarded" } }).notes).toEqual([]);
});

it("a new Jest process does not ask the transformer again for a file that an earlier one compiled", () => {
  // A second process that asked would get a test with an assertion.
  const transformer = `const fs = require("fs");
let isAgain = false;
exports.getCacheKey = (text, path, { config }) => {
  const mark = config.cacheDirectory + "/" + require("path").basename(path);
  isAgain ||= fs.existsSync(mark) && fs.readFileSync(mark, "utf8") !== String(process.pid);
  fs.writeFileSync(mark, String(process.pid));
  return require("crypto").hash("sha1", text + isAgain);
};
exports.process = (code) => ({ code: isAgain ? code.replace("/* again */", "expect(lines).toEqual([1]);") : code });
`;
  const base = {
    "jest.config.json": JSON.stringify({ transform: { "\\.js$": "<rootDir>/test/support/transformer.cjs" } }),
    "test/support/transformer.cjs": transformer,
    "src/log.js": "exports.log = function log(lines) {\n  lines.push(1);\n};\n",
    "test/a.test.js": 'test("logs", () => { const lines = []; require("../src/log.js").log(lines); /* again */ });\n',
  };
  expect(audit("jest", base, { exit: 1, functions: { log: "unguarded" } }).notes).toEqual([]);
});

it("a snapshot serializer that one Jest file adds sends no other to a process of its own", () => {
  const test = (name, body) =>
    `test("${name}", () => { require("fs").appendFileSync(process.env.PIDS, process.pid + "\\n"); ${body} });\n`;
  const sum = 'require("../src/sum.js").sum(2, 3)';
  const serializer = 'expect.addSnapshotSerializer({ test: (value) => value === 5, serialize: () => "five" });\n';
  const repo = repoWith("jest", {
    base: {
      "src/sum.js": "exports.sum = function sum(a, b) {\n  return a + b;\n};\n",
      "test/a.test.js": serializer + test("spells", `expect(${sum}).toMatchInlineSnapshot(\`five\`);`),
      "test/b.test.js": test("counts", `expect(${sum}).toMatchInlineSnapshot(\`5\`);`),
    },
  });
  repo.expect(["audit", "--jobs", "1"], { exit: 0, functions: { sum: "guarded" } }, { PIDS: repo.path("../pids") });
  // One process records, and one that is contained runs the mutant.
  expect(new Set(repo.read("../pids").trim().split("\n")).size).toBe(2);
});
