import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { takeEveryOtherTest } from "../support/matrix.js";
import { mutantVerdicts, repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, use } from "../support/sample.js";

takeEveryOtherTest();

const s = RUNNERS["node-test"].spell;
const SOURCE = `${ADD}${CLAMP}export function sign(n) {\n  return n < 0 ? fallback() : 1;\n}\nfunction fallback() {\n  return 1;\n}\n`;
/** Each test notes that it ran, outside the repository. */
const noting = (name, assertion) =>
  s.file(
    'import fs from "node:fs";',
    use(name),
    s.it(name, `fs.appendFileSync(process.env.RUNS, "${name} ");`, assertion),
  );

function project() {
  const base = {
    "src/math.js": SOURCE,
    "test/a.test.js": noting("add", s.eq("add(2, 3)", "5")),
    "test/c.test.js": noting("clamp", s.eq("clamp(9, 5)", "5")),
    "test/s.test.js": noting("sign", s.eq("sign(1)", "1")),
  };
  const repo = repoWith("node-test", { base });
  repo.env.RUNS = repo.path("../runs");
  repo.runsOf = (args) => {
    repo.write({ "../runs": "" });
    const result = repo.json([...args, "--jobs", "1"]);
    return {
      result,
      count: (name) =>
        repo
          .read("../runs")
          .split(" ")
          .filter((each) => each === name).length,
    };
  };
  return repo;
}
const uncached = (repo) => mutantVerdicts(repo.json(["mutate", "--no-cache"]));

describe("the cache", () => {
  it("runs nothing for a repeat, and after an edit only the plain run and what ran the edited function", () => {
    const repo = project();
    const first = repo.json(["mutate"]);
    const repeat = repo.runsOf(["mutate"]);
    expect([repo.read("../runs"), repeat.result.mutants]).toEqual(["", first.mutants]);

    repo.write({ "src/math.js": SOURCE.replace("a + b", "b + a") });
    const { result, count } = repo.runsOf(["mutate"]);
    expect([count("clamp"), count("sign"), count("add") > 1]).toEqual([1, 1, true]);
    expect(mutantVerdicts(result)).toEqual(uncached(repo));
  });

  it("spares the test files that ran none of the changed functions, also in a new clone with another README", () => {
    const repo = project();
    const generate = () => repo.write({ ".env": "A=1", ".git/info/exclude": ".env\n" });
    generate();
    repo.json(["audit"]);
    generate();
    repo.write({ "README.md": "Adds.", "src/math.js": SOURCE.replace("a + b", "b + a") });
    const { result, count } = repo.runsOf(["mutate", "--since", "main"]);
    expect([count("clamp"), count("sign")]).toEqual([0, 0]);
    expect(mutantVerdicts(result)).toEqual(["src/math.js:2 b - a killed"]);
  });

  it("runs a test file again once an edit elsewhere can lead it to the function", () => {
    const repo = project();
    repo.json(["audit"]);
    repo.write({ "src/math.js": SOURCE.replace("n < 0", "n > 0") });
    repo.expect(["audit", "--only", "fallback"], { exit: 0, functions: { fallback: "guarded" } });
  });

  it("sees an edit to code that runs only under the mutant", () => {
    const repo = project();
    expect(mutantVerdicts(repo.json(["mutate"]))).toContain("src/math.js:9 true survived");
    repo.write({ "src/math.js": SOURCE.replace("  return 1;\n}\n", "  return -1;\n}\n") });
    expect(mutantVerdicts(repo.json(["mutate"]))).toContain("src/math.js:9 true killed");
  });

  it("sees another version of a package that no package manager has listed", () => {
    const repo = project();
    const install = (version) => repo.write({ "node_modules/@a/b/package.json": JSON.stringify({ version }) });
    install("1.0.0");
    repo.json(["audit"]);
    install("1.0.0");
    expect(repo.runsOf(["audit"]).count("add")).toBe(0);
    install("2.0.0");
    expect(repo.runsOf(["audit"]).count("add")).toBeGreaterThan(1);
  });

  it("takes damage for a miss", () => {
    const repo = project();
    const first = mutantVerdicts(repo.json(["mutate"]));
    for (const name of fs.readdirSync(repo.path(".git/redproof/cache"))) {
      const file = `.git/redproof/cache/${name}`;
      repo.write({
        [file]: repo
          .read(file)
          .replaceAll("survived", "killed")
          .replaceAll('"kills":[{', '"kills":[],"x":[{')
          .slice(0, -9),
      });
    }
    expect(mutantVerdicts(repo.json(["mutate"]))).toEqual(first);
  });

  it("resumes a run that ran out of time", () => {
    const repo = project();
    repo.write({
      "test/s.test.js": noting(
        "sign",
        'if (sign(1) !== 1 && fs.existsSync(process.env.RUNS + ".stall")) await (await import("node:timers/promises")).setTimeout(30_000);',
      ),
      "../runs.stall": "",
    });
    const cut = repo.expect(["mutate", "--jobs", "1", "--max-seconds", "5"], {
      exit: 2,
      error: /had no verdict yet/,
    });
    expect(cut.mutants.map((each) => each.function)).toContain("add");
    repo.write({ "../runs.stall": null });
    expect(repo.runsOf(["mutate"]).count("add")).toBe(1);
  });
});

describe("a test file that does not import the source in scope", () => {
  const withFarTest = (near) => {
    const far = ['fs.appendFileSync(process.env.RUNS, ".");', 'const { add } = await import("../src/" + "math.js");'];
    const base = {
      "src/math.js": ADD,
      "src/b.js": "export const b = 1;",
      "src/c.js": "export const c = 1;",
      "test/near.test.js": s.file(use("add"), s.it("near", near)),
      "test/far.test.js": s.file('import fs from "node:fs";', s.it("far", ...far, s.eq("add(2, 3)", "5"))),
    };
    const repo = repoWith("node-test", { base });
    repo.env.RUNS = repo.path("../runs");
    const { mutants } = repo.json(["mutate", "src/math.js", "--no-cache"]);
    return { verdicts: mutants.map(({ verdict }) => verdict), hasRun: fs.existsSync(repo.env.RUNS) };
  };

  it("is not run if the others kill every mutant", () => {
    expect(withFarTest(s.eq("add(2, 3)", "5"))).toEqual({ verdicts: ["killed", "killed"], hasRun: false });
  });

  it("gets the mutants that they miss", () => {
    expect(withFarTest("add(2, 3);")).toEqual({ verdicts: ["killed", "killed"], hasRun: true });
  });
});

describe("shards", () => {
  it.each(["mutate", "audit"])("of %s merge into the unsharded result, and a missing one is exit 2", (command) => {
    const repo = project();
    const files = [1, 2, 3].map((i) => `../${i}.json`);
    for (const [i, file] of files.entries())
      repo.redproof([command, "--shard", `${i + 1}/3`, "--no-cache", "--json", "--output", file]);
    const essence = ({ mutants, functions, findings, ok }) => ({ mutants, functions, findings, ok });
    expect(essence(repo.json(["merge", ...files]))).toEqual(essence(repo.json([command])));
    repo.expect(["merge", ...files.slice(1)], { exit: 2, error: /1\/3 is missing/ });
  });
});

describe("known debt", () => {
  it("of a kind that needs --fail-on is not taken for fixed without it", () => {
    const repo = repoWith("node-test", { base: addProject(s, CLAMP) });
    const update = (...flags) => repo.must(process.execPath, repo.cli, "audit", "--update-baseline", ...flags);
    update("--fail-on", "unreached");
    expect(repo.expect(["audit"], { exit: 0 }).findings).toEqual([]);
    update();
    repo.expect(["audit", "--fail-on", "unreached"], { exit: 0, notices: ["unreached"] });
  });

  const DEBT = ["survived", "unreached"];

  it("stops blocking once it is in the baseline; what is new blocks, and what is fixed is reported", () => {
    const repo = project();
    repo.expect(["mutate"], { exit: 1, blocking: DEBT });
    expect(repo.redproof(["mutate", "--update-baseline"]).exit).toBe(0);
    repo.commit({ "src/math.js": `// moved down\n${SOURCE}` });
    repo.expect(["mutate"], { exit: 0, notices: DEBT });
    repo.write({ "test/small.test.js": noting("clamp", s.eq("clamp(2, 5)", "2")) });
    repo.expect(["mutate"], { exit: 0, notices: ["fixed", ...DEBT] });
    repo.write({ "src/math.js": `${SOURCE}export const twice = (n) => n * 2;\n` });
    repo.expect(["mutate"], { exit: 1, blocking: ["unreached"], notices: ["fixed", ...DEBT] });
  });

  it("is `ignored` under a waiver, and a least score can stand in for the rest", () => {
    const repo = project();
    repo.write({
      "src/math.js": SOURCE.replace(
        "export function sign",
        "// redproof-ignore: never negative here\nexport function sign",
      ),
    });
    expect(mutantVerdicts(repo.expect(["mutate", "--min-score", "50"], { exit: 0, notices: DEBT }))).toContain(
      "src/math.js:10 true ignored",
    );
    repo.expect(["mutate", "--min-score", "99"], { exit: 1, blocking: ["low-score"], notices: DEBT });
  });
});

describe("show", () => {
  it("runs a mutant, a function and a test again by id", () => {
    const repo = project();
    const killed = repo.json(["mutate"]).mutants.find(({ replacement }) => replacement === "a - b");
    expect(repo.redproof(["show", killed.id.slice(0, 6)]).stdout).toMatch(
      /\+ return a - b;[\s\S]*fail {2}add[\s\S]*-1 !== 5/,
    );
    expect(
      repo.redproof(["show", repo.json(["audit"]).functions.find(({ name }) => name === "clamp").id]).stdout,
    ).toMatch(/guarded .*clamp\(\)/);
    repo.write({ "test/new.test.js": s.file(s.it("says hello", 'console.log("hello from the test");')) });
    const shown = repo.redproof(["show", repo.json(["check"]).tests[0].id]);
    expect([shown.exit, shown.stdout]).toEqual([1, expect.stringMatching(/VACUOUS[\s\S]*hello from the test/)]);
    repo.expect(["show", "abcdef0123"], { exit: 2, error: /No mutant, function or changed test/ });
  });
});
