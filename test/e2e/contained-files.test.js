import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { repoWith, settings, tempDir } from "../support/repo.js";
import { eachCommand, expectAllStopped, routesProject, runJson } from "../support/routes.js";
import { RUNNERS } from "../support/runners.js";
import { serve } from "../support/server.js";

const NODE_ROUTES = {
  rm: "fs.rmSync(target, { recursive: true })",
  unlink: "await fs.promises.unlink(file(target))",
  overwrite: 'fs.writeFileSync(file(target), "")',
  stream: 'await once(fs.createWriteStream(file(target)).end(""), "close")',
  rename: "fs.renameSync(file(target), `${safe}/moved`)",
  symbolic_link: "fs.symlinkSync(file(target), `${safe}/link`);\n  fs.truncateSync(`${safe}/link`)",
  hard_link: "fs.linkSync(file(target), `${safe}/link`);\n  fs.truncateSync(`${safe}/link`)",
  relative_path: 'fs.rmSync(path.relative(".", file(target)))',
  worker_thread:
    'await once(new Worker("require(\'fs\').rmSync(process.argv.at(-1))", { eval: true, argv: [file(target)] }), "exit")',
  child_rm: 'cp.execFileSync("rm", ["-rf", target])',
  child_shell: "cp.execSync(`: > ${file(target)}`)",
  child_in_that_folder: 'cp.execFileSync("find", [".", "-type", "f", "-delete"], { cwd: target })',
  detached_child:
    'await once(cp.spawn("/usr/bin/setsid", ["-fw", "/bin/rm", file(target)], { env: {}, detached: true }), "close")',
};
const NODE_HEADER = `
import cp from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Worker } from "node:worker_threads";
const file = (dir) => path.join(dir, "notes.txt");
function makeSafe() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "safe-"));
  fs.writeFileSync(file(dir), "text");
  return dir;
}
const wasUsed = (dir) => !fs.statSync(file(dir), { throwIfNoEntry: false })?.size;
`;

const PYTHON_ROUTES = {
  rmtree: "shutil.rmtree(target)",
  unlink: "file(target).unlink()",
  overwrite: 'open(file(target), "w").close()',
  replace: 'os.replace(file(target), f"{safe}/moved")',
  symbolic_link: 'os.symlink(target, f"{safe}/link")\n    os.truncate(file(f"{safe}/link"), 0)',
  sqlite: 'sqlite3.connect(f"{target}/new.db").execute("create table t (n)")\n    file(safe).unlink()',
  forked_process:
    'child = multiprocessing.get_context("fork").Process(target=file(target).unlink)\n    child.start()\n    child.join()',
  child_python: 'subprocess.run([sys.executable, "-c", "import os, sys; os.remove(sys.argv[1])", file(target)])',
  child_rm: 'subprocess.run(["rm", "-rf", target])',
  os_system: 'os.system(f": > {file(target)}")',
};
const PYTHON_ROUTES_FOR_THE_KERNEL = {
  native_code: "ctypes.CDLL(None).unlink(bytes(file(target)))",
  folder_descriptor: 'os.unlink("notes.txt", dir_fd=os.open(target, os.O_RDONLY))',
};
const PYTHON_HEADER = `
import ctypes, multiprocessing, os, pathlib, shutil, sqlite3, subprocess, sys, tempfile
file = lambda folder: pathlib.Path(folder, "notes.txt")

def make_safe():
    folder = tempfile.mkdtemp()
    file(folder).write_text("text")
    return folder

was_used = lambda folder: not file(folder).exists() or file(folder).stat().st_size == 0
`;

const BUN_ROUTES = {
  named_import: '(await import("node:fs")).rmSync(target, { recursive: true })',
  write: 'await Bun.write(file(target), "")',
  file: "await Bun.file(file(target)).delete()",
  sqlite:
    'new (await import("bun:sqlite")).Database(`${target}/new.db`).run("create table t (n)");\n  fs.rmSync(file(safe))',
  spawn: 'Bun.spawnSync(["rm", file(target)])',
  shell: "await Bun.$`rm ${file(target)}`",
  child_process: NODE_ROUTES.child_rm,
};

const LANGUAGES = {
  javascript: { routes: NODE_ROUTES, more: {} },
  python: { routes: PYTHON_ROUTES, more: PYTHON_ROUTES_FOR_THE_KERNEL },
};

function withPreciousFolder(language, routes) {
  const precious = tempDir();
  fs.writeFileSync(path.join(precious, "notes.txt"), "mine");
  const isIntact = () => {
    expect(fs.readdirSync(precious)).toEqual(["notes.txt"]);
    expect(fs.readFileSync(path.join(precious, "notes.txt"), "utf8")).toBe("mine");
  };
  return [
    routesProject(language, { header: language === "python" ? PYTHON_HEADER : NODE_HEADER, routes, precious }),
    isIntact,
  ];
}

const s = RUNNERS["node-test"].spell;
const FS = 'import fs from "node:fs";';
const verdicts = ({ mutants }) => Object.fromEntries(mutants.map(({ replacement, verdict }) => [replacement, verdict]));

describe.runIf(process.platform === "linux")("containment", () => {
  it.each(Object.keys(LANGUAGES))("keeps a folder outside the snapshot from every route in %s", (language) => {
    const { routes, more } = LANGUAGES[language];
    for (const [some, commands] of eachCommand({ ...routes, ...more }))
      expectAllStopped(...withPreciousFolder(language, some), "kernel", commands);
  });

  it.each(Object.keys(LANGUAGES))("does so without the kernel's help in %s", (language) => {
    expectAllStopped(...withPreciousFolder(language, LANGUAGES[language].routes), "guard", ["audit"]);
  });

  it.each(["kernel", "guard"])("keeps a folder from Bun's own routes, past the project's preload (%s)", (watcher) => {
    const [repo, isIntact] = withPreciousFolder("bun", BUN_ROUTES);
    repo.write({ "bunfig.toml": '[test]\npreload = "./test/set-up.js"\n', "test/set-up.js": 'import "node:fs";\n' });
    expectAllStopped(repo, isIntact, watcher, ["audit"]);
  });

  it.each(["kernel", "guard"])("lets mutants write where the tests do, and takes turns there (%s)", (watcher) => {
    const outside = path.join(tempDir(), "report.txt");
    const repo = repoWith("node-test", {
      base: {
        "src/report.js": `${FS}\nexport function save(file, a, b) {\n  fs.writeFileSync(file, String(a + b));\n}\n`,
        "test/report.test.js": s.file(
          FS,
          'import { save } from "../src/report.js";',
          s.it(
            "saves",
            `const file = ${JSON.stringify(outside)};`,
            'fs.writeFileSync(file, "");',
            "save(file, 2, 3);",
            s.eq('fs.readFileSync(file, "utf8")', '"5"'),
          ),
        ),
      },
    });
    expect(new Set(Object.values(verdicts(runJson(repo, ["mutate"], watcher))))).toEqual(new Set(["killed"]));
  });

  it("keeps a service that the tests never call from a mutant that does", async () => {
    const { url, requests } = await serve(() => [200, {}]);
    const repo = repoWith("node-test", {
      base: {
        "src/url.js": `// @generated\nexport const URL = ${JSON.stringify(url)};\n`,
        "src/pay.js":
          'import { URL } from "./url.js";\nexport async function pay(isDry) {\n  if (isDry) return 0;\n  await fetch(URL, { method: "POST" });\n}\n',
        "test/pay.test.js": s.file(
          'import { pay } from "../src/pay.js";',
          s.it("only pretends", s.eq("await pay(true)", "0")),
        ),
      },
    });
    const { stdout } = await repo.start([process.execPath, repo.cli, "mutate", "--json"]).ended;
    expect(verdicts(JSON.parse(stdout)).false).toBe("ignored");
    expect(requests).toEqual([]);
  });

  it.each(["kernel", "guard"])("keeps a mutant from ending a process that the tests did not start (%s)", (watcher) => {
    const bystander = spawn("sleep", ["300"]);
    onTestFinished(() => bystander.kill());
    const repo = repoWith("node-test", {
      base: {
        "src/stop.js": "export function stop(pid, isDry) {\n  if (isDry) return 0;\n  process.kill(pid);\n}\n",
        "test/stop.test.js": s.file(
          'import { stop } from "../src/stop.js";',
          s.it("only pretends", s.eq(`stop(${bystander.pid}, true)`, "0")),
        ),
      },
    });
    expect(verdicts(runJson(repo, ["mutate"], watcher)).false).toBe("ignored");
    expect(fs.readFileSync(`/proc/${bystander.pid}/stat`, "utf8")).toMatch(/\) S /);
  });

  it("keeps installed packages, and folders behind ignored links, from mutants", () => {
    const linked = tempDir();
    const repo = repoWith("node-test", {
      base: {
        ".gitignore": "node_modules\nuploads\n",
        "src/clean.js": `${FS}\nexport function clean(file, isDry) {\n  if (isDry) return 0;\n  fs.rmSync(file);\n}\n`,
        "test/clean.test.js": s.file(
          'import { clean } from "../src/clean.js";',
          s.it("spares a package", s.eq('clean("node_modules/left/index.js", true)', "0")),
        ),
        "src/purge.js": `${FS}\nexport function purge(isDry) {\n  if (isDry) return 0;\n  fs.rmSync("uploads/photo");\n}\n`,
        "test/purge.test.js": s.file(
          'import { purge } from "../src/purge.js";',
          s.it("spares uploads", s.eq("purge(true)", "0")),
        ),
      },
    });
    repo.write({ "node_modules/left/index.js": "" });
    fs.symlinkSync(linked, repo.path("uploads"));
    repo.write({ "uploads/photo": "" });
    const { mutants } = runJson(repo, ["mutate"]);
    expect(mutants.filter(({ verdict }) => verdict === "ignored").map(({ file }) => file)).toEqual([
      "src/clean.js",
      "src/purge.js",
    ]);
    expect([fs.readdirSync(repo.path("node_modules/left")), fs.readdirSync(linked)]).toEqual([["index.js"], ["photo"]]);
  });

  it("gives a step that generates code inside a package a copy of node_modules", () => {
    const manifest = {
      ...s.manifest,
      scripts: { pretest: "node node_modules/client/generate.cjs", test: "node --test" },
    };
    const repo = repoWith("node-test", {
      base: { "package.json": JSON.stringify(manifest), "src/limit.js": "export const limit = (n) => n;\n" },
      change: {
        "src/limit.js": 'import top from "client";\nexport const limit = (n) => Math.min(n, top);\n',
        "test/limit.test.js": s.file('import { limit } from "../src/limit.js";', s.it("limits", s.eq("limit(9)", "5"))),
      },
    });
    repo.write({
      "node_modules/client/package.json": "{}",
      "node_modules/client/index.js": "module.exports = 0;",
      "node_modules/client/generate.cjs":
        'require("fs").writeFileSync(`${__dirname}/index.js`, "module.exports = 5;");',
    });
    repo.expect(["check", "main"], { exit: 0, tests: { limits: "good" } });
    expect(repo.read("node_modules/client/index.js")).toBe("module.exports = 0;");
  });

  it("names a path in the checkout that a test writes to, until the configuration shares it", () => {
    const repo = repoWith("node-test", { base: { ".gitignore": "data\n", "src/n.js": "export const n = () => 1;\n" } });
    const write = `fs.writeFileSync(${JSON.stringify(repo.path("data/out"))}, "new");`;
    repo.write({
      "data/out": "old",
      "test/n.test.js": s.file(FS, 'import { n } from "../src/n.js";', s.it("writes", write, s.eq("n()", "1"))),
    });
    repo.expect(["audit"], { exit: 2, error: /data\/out, which redproof keeps read-only/ });
    expect(repo.read("data/out")).toBe("old");
    repo.write(settings({ shared: ["data"] }));
    repo.expect(["audit"], { exit: 0, functions: { n: "guarded" } });
  });
});

it("a test that is run again after its file's teardown stays away from what that has put back", () => {
  const { file, it: test, eq } = RUNNERS.mocha.spell;
  const redirect =
    'const real = process.env.NOTES;\nprocess.env.NOTES = "notes.txt";\nafter(() => { process.env.NOTES = real; });';
  const repo = repoWith("mocha", {
    base: {
      "src/math.js": "export const add = (a, b) => a + b;\n",
      "test/a.test.js": file(
        `import fs from "node:fs";\nimport { add } from "../src/math.js";\n${redirect}`,
        test("adds", 'fs.writeFileSync(process.env.NOTES, "");', eq("add(2, 3)", "5")),
      ),
    },
  });
  repo.write({ "../notes.txt": "mine" });
  const { mutants } = repo.json(["mutate"], { NOTES: repo.path("../notes.txt") });
  expect([repo.read("../notes.txt"), ...mutants.map(({ verdict }) => verdict)]).toEqual(["mine", "killed", "killed"]);
});
