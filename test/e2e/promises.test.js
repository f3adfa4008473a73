// The promises of the manual, under tests and machines that misbehave.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, vi } from "vitest";
import { inMatrix, sampleOf } from "../support/matrix.js";
import { CLI, mutantVerdicts, Repo, repoWith, settings, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, CLAMP_BUGGY, use } from "../support/sample.js";

const s = RUNNERS["node-test"].spell;
const CAPS = s.eq("clamp(9, 5)", "5");
const fixWith = (...parts) =>
  repoWith("node-test", {
    base: addProject(s, CLAMP_BUGGY),
    change: {
      "src/math.js": ADD + CLAMP,
      "test/clamp.test.js": s.file(
        'import fs from "node:fs";\nimport { execSync, spawn } from "node:child_process";',
        use("clamp"),
        ...parts,
      ),
    },
  });
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const isRunning = (pid) =>
  /^[^Z]/.test(
    new Repo("/").exec([
      "sh",
      "-c",
      `kill -0 ${pid} 2>/dev/null && (cut -d' ' -f3 /proc/${pid}/stat 2>/dev/null || echo R)`,
    ]).stdout,
  );

describe("files", () => {
  it("a test that wrecks its folder and its home touches neither of the real ones", () => {
    const repo = fixWith(
      s.it(
        "caps",
        'fs.writeFileSync("src/junk.js", ""); fs.appendFileSync(".env", "x"); fs.writeFileSync(process.env.HOME + "/wrecked", "");',
        'execSync("git tag -f stray");',
        CAPS,
      ),
    );
    repo.commit({ ".gitignore": ".env\n", ".env": "A=1" });
    const home = tempDir();
    repo.expect(["check", "main"], { exit: 0, tests: { caps: "good" } }, { HOME: home });
    expect([repo.read(".env"), fs.readdirSync(home)]).toEqual(["A=1", []]);
  });

  it("tests see ignored files and the git history", () => {
    const repo = fixWith(
      s.it(
        "caps",
        s.eq('[fs.readFileSync(".env", "utf8"), String(execSync("git log --format=%s main"))]', '["A=1", "start\\n"]'),
        CAPS,
      ),
    );
    repo.commit({ ".gitignore": ".env\n", ".env": "A=1" });
    repo.expect(["check", "main"], { exit: 0, tests: { caps: "good" } });
  });

  it("a mutant that deletes a fixture kills no other mutant", () => {
    const source =
      'import fs from "node:fs";\nexport function tidy(force) {\n  if (force) fs.rmSync("test/data.txt");\n  return [force, "unused"].length;\n}\n';
    const repo = repoWith("node-test", {
      base: {
        "src/math.js": source,
        "test/data.txt": "1",
        "test/a.test.js": s.file(
          'import fs from "node:fs";',
          use("tidy"),
          s.it("keeps", s.eq('[tidy(false), fs.existsSync("test/data.txt")]', "[2, true]")),
        ),
      },
    });
    expect(mutantVerdicts(repo.json(["mutate", "--jobs", "1"]))).toEqual(
      expect.arrayContaining(["src/math.js:3 true killed", 'src/math.js:4 "" survived']),
    );
  });

  it("a test that ships a function as text still kills its mutants", () => {
    const repo = repoWith("node-test", {
      base: {
        "src/math.js": ADD,
        "test/a.test.js": s.file(
          'import vm from "node:vm";',
          use("add"),
          s.it("ships", s.eq("vm.runInNewContext(`(${add})(2, 3)`)", "5")),
        ),
      },
    });
    repo.expect(["audit"], { exit: 0, functions: { add: "guarded" } });
  });
});

describe("tests that misbehave", () => {
  it("a file that does not load on instrumented code still tells guarded, crashed, unguarded and unreached apart", () => {
    const source = ["used", "idle", "unused", "needed"].map(
      (name) => `export function ${name}() {\n  return [1];\n}\n`,
    );
    const test = s.file(
      use("idle", "needed", "used"),
      'if (/__rp/.test(used)) throw new Error("instrumented");\nneeded().length;',
      s.it("uses", "idle();", s.eq("used()", "[1]")),
    );
    const functions = { used: "guarded", idle: "unguarded", unused: "unreached", needed: "crashed" };
    repoWith("node-test", { base: { "src/math.js": source.join(""), "test/a.test.js": test } }).expect(["audit"], {
      exit: 1,
      functions,
    });
  });

  it("one that ends the process hides nothing after it", () => {
    const base = addProject(s, "export function clamp(n, max) {\n  if (n > max) process.exit(0);\n  return n;\n}\n");
    const change = {
      "src/math.js": ADD + CLAMP,
      "test/clamp.test.js": s.file(use("add", "clamp"), s.it("caps", CAPS), s.it("only adds", s.eq("add(1, 1)", "2"))),
    };
    repoWith("node-test", { base, change }).expect(["check", "main"], {
      exit: 1,
      tests: { caps: "good", "only adds": "vacuous" },
    });
  });

  it("one that fails every other time is flaky", () => {
    const repo = fixWith(
      s.it("caps", 'fs.appendFileSync("runs", "x");', s.eq('fs.readFileSync("runs").length % 2', "1"), CAPS),
    );
    repo.expect(["check", "main"], { exit: 1, tests: { caps: "flaky" } });
  });

  it("one that floods its output gets its verdict", () => {
    fixWith(s.it("caps", 'for (let i = 0; i < 300; i++) process.stdout.write("x".repeat(100_000));', CAPS)).expect(
      ["check", "main"],
      { exit: 0, tests: { caps: "good" } },
    );
  });

  it("one that hangs in a plain run is no answer", () => {
    const repo = fixWith(s.it("caps", "for (;;);"));
    repo.write(settings({ runTimeoutMs: 3000 }));
    repo.expect(["check", "main"], { exit: 2, error: /could not finish/ });
  });

  it.each([["node-test", "(t, done)"], ...inMatrix(["mocha", "(done)"], ["jest", "(done)"])])(
    "under %s, a request that is never answered is a hang, and one that is answered late is not",
    (runner, parameters) => {
      const own = RUNNERS[runner].spell;
      const test = `it("answers", ${parameters} => {
  const server = http.createServer(handle).listen(0, "127.0.0.1", () =>
    http.get({ host: "127.0.0.1", port: server.address().port, agent: false }, (response) => {
      response.resume();
      server.close(done);
    }),
  );
});`;
      const source =
        "function isQuick() {\n  return true;\n}\nexport function handle(_, response) {\n  setTimeout(() => response.end(), isQuick() ? 0 : 900);\n}\n";
      const base = {
        "src/math.js": source,
        "test/a.test.js": own.file('import http from "node:http";', use("handle"), test),
      };
      const { functions } = repoWith(runner, { base }).expect(["audit"], {
        exit: 1,
        functions: { handle: "crashed", isQuick: "unguarded" },
      });
      expect(functions.at(-1).error).toBe("It waited for something that never came.");
    },
  );

  it("a mutant that eats memory is stopped, and counts as a timeout", () => {
    const source =
      "export function fill(greedy) {\n  const all = [];\n  if (greedy) Array.from({ length: 100 }, () => all.push(Buffer.alloc(1e8, 1)));\n  return all.length;\n}\n";
    const repo = repoWith("node-test", {
      base: {
        "src/math.js": source,
        "test/a.test.js": s.file(use("fill"), s.it("is modest", s.eq("fill(false)", "0"))),
      },
    });
    const { id } = repo
      .json(["mutate", "--max-seconds", "100", "--jobs", "1"])
      .mutants.find(({ replacement }) => replacement === "true");
    expect(repo.json(["mutate", "--mutant", id]).mutants[0].verdict).toBe("timeout");
  });

  it.each([
    [
      "node-test",
      "src/math.js",
      {
        "src/math.js": 'import { count } from "./loop.js";\nexport const halves = (n) => count(n, 0.25 + 0.25);\n',
        "src/loop.js":
          "export function count(n, step) {\n  let steps = 0;\n  while (steps * step < n) steps++;\n  return steps;\n}\n",
        "test/a.test.js": s.file(
          'import fs from "node:fs";',
          use("halves"),
          s.it("counts", "fs.appendFileSync(process.env.PIDS, process.pid + ' ');", s.eq("halves(2)", "4")),
        ),
      },
    ],
    [
      "pytest",
      "src/calc.py",
      {
        "src/calc.py": "from loop import count\n\n\ndef halves(n):\n    return count(n, 0.25 + 0.25)\n",
        "src/loop.py":
          "def count(n, step):\n    steps = 0\n    while steps * step < n:\n        steps += 1\n    return steps\n",
        "tests/test_a.py":
          "import os\nfrom calc import halves\n\n\ndef test_counts():\n    print(os.getppid(), file=open(os.environ['PIDS'], 'a'))\n    assert halves(2) == 4\n",
      },
    ],
  ])("%s: a loop out of scope that a mutant keeps going is ended by its steps", (runner, path, base) => {
    const repo = repoWith(runner, { base });
    const { mutants } = repo.json(["mutate", path, "--jobs", "1"], { PIDS: repo.path("../pids") });
    // One worker records, and one runs the mutants. The clock would have ended that one.
    expect(new Set(repo.read("../pids").match(/\d+/g)).size).toBe(2);
    expect(mutants.map(({ verdict }) => verdict)).toContain("timeout");
  });

  it("a mutant that is only slower survives", () => {
    // It takes thousands of times the usual steps, and stays below the limit at which only the machine's speed counts.
    const source =
      "export function fib(n, memo = []) {\n  if (n < 2) return n;\n  if (memo[n]) return memo[n];\n  return (memo[n] = fib(n - 1, memo) + fib(n - 2, memo));\n}\n";
    const repo = repoWith("node-test", {
      base: { "src/math.js": source, "test/a.test.js": s.file(use("fib"), s.it("counts", s.eq("fib(24)", "46368"))) },
    });
    expect(mutantVerdicts(repo.json(["mutate"]))).toContain("src/math.js:3 false survived");
  });

  it("tests on a fixed port kill nothing by meeting each other", () => {
    const listen =
      'const server = (await import("node:net")).createServer();\nawait new Promise((resolve, reject) => server.on("error", reject).listen(41874, "127.0.0.1", resolve));\nawait new Promise((resolve) => setTimeout(resolve, 30));\nawait new Promise((resolve) => server.close(resolve));';
    const source = ["a", "b", "c", "d", "e", "f", "g", "h"]
      .map((name) => `export function ${name}(n) {\n  return n + 1;\n}\n`)
      .join("");
    const repo = repoWith("node-test", {
      base: {
        "src/math.js": source,
        "test/a.test.js": s.file(
          'import * as all from "../src/math.js";',
          s.it("listens", "for (const each of Object.values(all)) each(1);", listen),
        ),
      },
    });
    expect(new Set(repo.json(["mutate", "--jobs", "2"]).mutants.map(({ verdict }) => verdict))).toEqual(
      new Set(["survived"]),
    );
  });
});

describe("processes", () => {
  const leavesChild = (then) =>
    s.it(
      "caps",
      'const child = spawn("sleep", ["300"], { detached: true, stdio: "ignore" });',
      "child.unref();",
      "fs.appendFileSync(process.env.PIDS, `${child.pid} ${process.pid} `);",
      then,
    );
  const pidsOf = (repo) => repo.read("../pids").trim().split(" ");

  it("a detached child does not outlive the run", async () => {
    const repo = fixWith(leavesChild(CAPS));
    repo.expect(["check", "main"], { exit: 0 }, { PIDS: repo.path("../pids") });
    await eventually(() => expect(pidsOf(repo).filter(isRunning)).toEqual([]));
  });

  it.each(["SIGINT", "SIGKILL"])(
    "%s during a commit hook leaves the index, unstaged work and ledger whole, and nothing behind",
    async (signal) => {
      const repo = fixWith(s.it("caps", CAPS));
      const tmp = tempDir();
      repo.redproof(["install"]);
      repo.redproof(["run"]);
      repo.write({
        "test/slow.test.js": s.file(
          'import fs from "node:fs";\nimport { spawn } from "node:child_process";',
          leavesChild("for (;;);"),
        ),
      });
      repo.git("add", "-A");
      repo.write({ "src/math.js": "// unstaged\n" });
      const before = [repo.state(), repo.read(".redproof/ledger.jsonl")];

      const { pid, ended } = repo.start(["git", "commit", "-m", "work"], { TMPDIR: tmp, PIDS: repo.path("../pids") });
      await eventually(() => pidsOf(repo));
      process.kill(-pid, signal);
      expect((await ended).exit).not.toBe(0);
      await eventually(() => expect([pidsOf(repo).filter(isRunning), fs.readdirSync(tmp)]).toEqual([[], []]));
      expect([repo.state(), repo.read(".redproof/ledger.jsonl")]).toEqual(before);
    },
  );

  it("a worker that is killed from outside makes no kill", async () => {
    const repo = repoWith("node-test", {
      base: {
        "src/math.js": ADD,
        "test/a.test.js": s.file(
          'import fs from "node:fs";',
          use("add"),
          s.it(
            "only calls it",
            'fs.appendFileSync(process.env.PIDS, "");',
            "if (add(1, 1) === undefined && fs.statSync(process.env.PIDS).size === 0) {",
            "fs.writeFileSync(process.env.PIDS, String(process.pid));",
            "await new Promise((resolve) => setTimeout(resolve, 5000));",
            "}",
          ),
        ),
      },
    });
    const { ended } = repo.start([process.execPath, CLI, "audit", "--json"], { PIDS: repo.path("../pids") });
    await eventually(() => expect(pidsOf(repo)[0]).toMatch(/\d/));
    process.kill(Number(pidsOf(repo)[0]), "SIGKILL");
    expect(JSON.parse((await ended).stdout).functions[0].verdict).toBe("unguarded");
  });

  it("two runs at once in one repository agree", async () => {
    const repo = fixWith(s.it("caps", CAPS));
    const first = repo.start([process.execPath, CLI, "mutate", "--json"]);
    await sleep(50);
    const second = repo.start([process.execPath, CLI, "mutate", "--json"]);
    const results = (await Promise.all([first.ended, second.ended])).map(({ stdout }) =>
      mutantVerdicts(JSON.parse(stdout)),
    );
    expect(results).toEqual(Array(2).fill(mutantVerdicts(repo.json(["mutate", "--no-cache"]))));
  });
});

describe("bad input is exit 2, with the cause and a remedy", () => {
  it.each(
    sampleOf(2, [
      ["an unparsable source file", { "src/math.js": "export function (" }, ["audit"], /src\/math\.js:1/],
      ["an unparsable Python file", { "src/a.py": "x = 1\ndef f(:\n" }, ["audit", "src/a.py"], /src\/a\.py:2/],
      ["a file that is not UTF-8", { "src/math.js": Buffer.from("// caf\xe9", "latin1") }, ["audit"], /not UTF-8/],
      ["a file past the size limit", { "src/math.js": "// x\n".repeat(1_100_000) }, ["audit"], /larger than 5 MB/],
      [
        "nesting past the limit",
        { "src/math.js": `x = ${"[".repeat(100_000)}${"]".repeat(100_000)}` },
        ["audit"],
        /nests more than 1000/,
      ],
      [
        "a chain past the limit",
        { "src/math.js": `x = a${" + a".repeat(200_000)}` },
        ["audit"],
        /nests more than 1000/,
      ],
      ["configuration that is not JSON", { ".redproof/config.json": "{" }, ["audit"], /not valid JSON/],
      [
        "a glob that matches nothing",
        settings({ sourceGlobs: ["lib/**"] }),
        ["audit"],
        /"lib\/\*\*", which matches no file/,
      ],
      ["a path with no source", {}, ["audit", "test"], /holds no source/],
      [
        "a suite in which nothing passes",
        { "test/add.test.js": 'import "nowhere";', "test/clamp.test.js": null },
        ["audit"],
        /No test passes/,
      ],
      [
        "a dependency that is not installed",
        { "test/clamp.test.js": 'import "nowhere";' },
        ["check", "main"],
        /nowhere, which is not installed/,
      ],
      [
        "build output that has not been made",
        { "test/clamp.test.js": 'import "../out/clamp.js";', ".gitignore": "out\n" },
        ["check", "main"],
        /out\/clamp.js, which git ignores/,
      ],
      [
        "a runner that does not start",
        { "package.json": '{ "scripts": { "test": "node --test --import ./nowhere.js" } }' },
        ["audit"],
        /did not start/,
      ],
      [
        "a missing Python",
        { "tests/test_a.py": "def test_a(): pass" },
        ["check", "main", "--python", "/nowhere/python"],
        /Cannot start Python/,
      ],
      ["a shard out of range", {}, ["mutate", "--shard", "3/2"], /I from 1 to N/],
      ["no time", {}, ["mutate", "--max-seconds", "0.01"], /Time ran out/],
    ]),
  )("%s", (_, files, args, error) => {
    const repo = fixWith(s.it("caps", CAPS));
    repo.write(files);
    const result = repo.expect(args, { exit: 2, error });
    expect(result.error.remedy).not.toMatch(/fault in redproof/);
    expect(result.error.message).not.toMatch(/^\s+at /m);
  });

  it("no repository", () => {
    new Repo(tempDir()).expect(["check"], { exit: 2, error: /not in a git repository/ });
  });

  it("a shallow clone", () => {
    const origin = fixWith(s.it("caps", CAPS));
    origin.git("clone", "-q", "--depth=1", "--no-single-branch", `file://${origin.dir}`, "../shallow");
    origin.git("checkout", "-q", "main");
    new Repo(origin.path("../shallow")).expect(["check"], { exit: 2, error: /shallow/ });
  });
});
