// A snapshot holds what a checkout of its tree would, and git answers in it as in the checkout.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Repository } from "../../src/git/repository.ts";
import { withPathsFrom } from "../../src/git/tree.ts";
import { findExtras } from "../../src/snapshot/ignored.ts";
import { writeSnapshot } from "../../src/snapshot/snapshot.ts";
import { takeEveryOtherTest } from "../support/matrix.js";
import { Repo, repoWith, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, CLAMP_BUGGY, use } from "../support/sample.js";

takeEveryOtherTest();

const s = RUNNERS["node-test"].spell;
const LOCAL = ["-c", "protocol.file.allow=always"];
const CAPS = {
  "src/math.js": ADD + CLAMP,
  "test/clamp.test.js": s.file(use("clamp"), s.it("caps", s.eq("clamp(7, 2)", "2"))),
};

function newRepo(files, ...options) {
  const repo = new Repo(path.join(tempDir(), "repo"));
  repo.write(files);
  repo.git("init", "-qb", "main", ...options);
  repo.commit({}, "start");
  return repo;
}

const at = (revision) => (repository) => repository.treeOf(repository.ask("rev-parse", revision));
const staged = (repository) => repository.index();

/** `head` picks the tree that is judged, and `tree` the one that is written. */
function snapshotOf(repo, { head = (repository) => repository.workingTree(), tree, shared, ...rest } = {}) {
  const repository = new Repository(repo.dir);
  const judged = head(repository);
  const root = path.join(tempDir(), "w", "repo");
  writeSnapshot(repository, root, {
    tree: tree?.(repository) ?? judged,
    head: judged,
    extras: findExtras(repository, judged, shared),
    overlay: new Map(),
    tamperWithBuild: () => "",
    ...rest,
  });
  return new Repo(root);
}

/** Every file under a folder, with its bytes. */
function filesUnder(dir, skips = /(^|\/)\.git(\/|$)/) {
  const names = fs.readdirSync(dir, { recursive: true }).filter((name) => !skips.test(name));
  const files = names.filter((name) => fs.lstatSync(path.join(dir, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(dir, name), "latin1")]));
}

function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

function expectSameAnswers(snapshot, repo, ...questions) {
  for (const question of questions)
    expect(snapshot.git(...question.split(" ")), question).toBe(repo.git(...question.split(" ")));
}

describe("a file that comes from git", () => {
  const ATTRIBUTES = "*.up filter=upper\n*.bat eol=crlf\n*.id ident\n*.wide working-tree-encoding=UTF-16LE\n";

  function converting() {
    const repo = newRepo({ "upper.sh": "tr a-z A-Z\n" });
    repo.git("config", "filter.upper.smudge", "sh upper.sh");
    repo.git("config", "filter.upper.clean", "tr A-Z a-z");
    const versionOf = (word) => ({
      "a.up": `${word.toUpperCase()}\n`,
      "a.bat": `${word}\r\n`,
      "a.txt": `${word}\n`,
      "a.id": `$Id$ ${word}\n`,
      "a.wide": Buffer.from(`${word}\n`, "utf16le"),
    });
    repo.commit({ ".gitattributes": ATTRIBUTES, ...versionOf("old") });
    repo.git("tag", "old");
    repo.commit(versionOf("new"));
    return repo;
  }

  it("is converted for its own path, though other paths have the same blob", () => {
    const repo = converting();
    expect(filesUnder(snapshotOf(repo, { tree: at("old") }).dir)).toMatchObject({
      "a.up": "OLD\n",
      "a.bat": "old\r\n",
      "a.txt": "old\n",
      "a.id": `$Id: ${repo.git("rev-parse", "old:a.id").trim()} $ old\n`,
      "a.wide": "o\0l\0d\0\n\0",
    });
  });

  it("does not take the bytes of another path on disk", () => {
    const files = filesUnder(snapshotOf(converting()).dir);
    expect(files).toMatchObject({ "a.up": "NEW\n", "a.bat": "new\r\n", "a.txt": "new\n" });
  });

  it("follows the attributes of its own tree", () => {
    const repo = converting();
    repo.commit({ "deep/same.txt": "same\n", "same.bat": "same\r\n" });
    repo.git("tag", "before");
    repo.write({ ".gitattributes": "", "deep/.gitattributes": "*.txt eol=crlf\n" });
    repo.write({ "deep/same.txt": "same\r\n", "same.bat": "same\n", "a.up": "newer\n" });
    expect(filesUnder(snapshotOf(repo, { tree: at("before") }).dir)).toMatchObject({
      "deep/same.txt": "same\n",
      "same.bat": "same\r\n",
      "a.up": "NEW\n",
    });
  });

  it("follows core.autocrlf, also from the index", () => {
    const repo = newRepo({ "a.txt": "one\n" });
    repo.git("config", "core.autocrlf", "true");
    repo.write({ "a.txt": "two\r\n" });
    repo.git("add", "a.txt");
    repo.write({ "a.txt": "three\r\n" });
    expect(snapshotOf(repo, { head: staged }).read("a.txt")).toBe("two\r\n");
  });

  it("is read without a write to the git directory, or a hook", () => {
    const repo = converting();
    repo.git("config", "core.splitIndex", "true");
    fs.writeFileSync(repo.path(".git/hooks/post-index-change"), "#!/bin/sh\ntouch .git/ran\n", { mode: 0o755 });
    repo.write({ ".gitattributes": "" });
    const before = filesUnder(repo.path(".git"));
    expect(snapshotOf(repo, { tree: at("old") }).read("a.up")).toBe("OLD\n");
    expect(filesUnder(repo.path(".git"))).toEqual(before);
  });

  it("is an error where its filter fails", () => {
    const repo = converting();
    repo.git("config", "filter.upper.smudge", "echo no key >&2; false");
    repo.git("config", "filter.upper.required", "true");
    expect(() => snapshotOf(repo, { tree: at("old") })).toThrow(/Cannot check out.*no key.*a\.up/s);
  });

  describe("under Git LFS", () => {
    const pointer = (digit) => `version https://git-lfs.github.com/spec/v1\noid sha256:${digit.repeat(64)}\nsize 3\n`;

    /** The filter passes pointers on, as LFS does when it may not download. */
    function withPointers(onDisk) {
      const repo = newRepo({ ".gitattributes": "*.bin filter=lfs\n" });
      setVariables({ GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" });
      repo.env = new Repo(repo.dir, { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" }).env;
      repo.git("config", "filter.lfs.smudge", "cat");
      repo.commit({ "a.bin": pointer("1"), "gone.bin": pointer("2") });
      repo.write({ "a.bin": onDisk, "gone.bin": null });
      return repo;
    }

    it("is an error if its content is lacking", () => {
      expect(() => snapshotOf(withPointers("new"), { tree: at("HEAD") })).toThrow(/lacks the Git LFS content of a.bin/);
    });

    it("stays a pointer where the checkout has pointers", () => {
      const snapshot = snapshotOf(withPointers(pointer("3")), { tree: at("HEAD") });
      expect([snapshot.read("a.bin"), snapshot.read("gone.bin")]).toEqual([pointer("1"), pointer("2")]);
    });
  });
});

describe("a submodule", () => {
  /** `lib` holds `inner`. Both have moved on since the tag `old`. */
  function withSubmodules(repo = newRepo({ "a.txt": "" })) {
    const inner = newRepo({ "rate.js": "export const RATE = 1;\n", ".gitignore": "*.local\n" });
    const lib = newRepo({ "index.js": 'export * from "./inner/rate.js";\n' });
    lib.git(...LOCAL, "submodule", "add", "-q", inner.dir, "inner");
    lib.commit({});
    repo.git(...LOCAL, "submodule", "add", "-q", lib.dir, "lib");
    repo.git(...LOCAL, "submodule", "update", "-q", "--init", "--recursive");
    repo.commit({});
    repo.git("tag", "old");
    new Repo(repo.path("lib/inner")).commit({ "rate.js": "export const RATE = 2;\n" });
    new Repo(repo.path("lib")).commit({});
    repo.commit({});
    return repo;
  }
  const rateIn = (snapshot) => /\d/.exec(snapshot.read("lib/inner/rate.js"))[0];

  it("is at the commit that each tree names, and as on disk for the working tree", () => {
    const repo = withSubmodules();
    repo.write({ "lib/inner/rate.js": "3", "lib/inner/new.js": "new", "lib/inner/a.local": "ignored" });
    const [old, index, working] = [{ tree: at("old") }, { head: staged }, {}].map((which) => snapshotOf(repo, which));
    expect([old, index, working].map(rateIn)).toEqual(["1", "2", "3"]);
    expect(Object.keys(filesUnder(old.path("lib/inner"))).sort()).toEqual([".gitignore", "a.local", "rate.js"]);
    expect(filesUnder(working.dir)).toEqual(filesUnder(repo.dir));
    expect(old.git("-C", "lib", "rev-parse", "HEAD")).toBe(repo.git("rev-parse", "old:lib"));
    expect(old.git("-C", "lib", "status", "--porcelain")).toBe("");
    expectSameAnswers(working, repo, "submodule status --recursive", "status -s", "-C lib/inner status -sb");
    expectSameAnswers(working, repo, "-C lib remote -v", "ls-files --recurse-submodules");
  });

  it("has a git directory of its own", () => {
    const repo = withSubmodules();
    const before = [filesUnder(repo.path(".git")), filesUnder(repo.dir)];
    const snapshot = snapshotOf(repo);
    new Repo(snapshot.path("lib/inner")).commit({ "rate.js": "4" });
    snapshot.git("-C", "lib", "checkout", "-q", "HEAD~");
    expect([filesUnder(repo.path(".git")), filesUnder(repo.dir)]).toEqual(before);
  });

  it("makes a test good that proves a bump, committed or not", () => {
    const repo = withSubmodules(repoWith("node-test", { base: addProject(s) }));
    const testOf = (rate) => ({
      "test/rate.test.js": s.file('import { RATE } from "../lib/index.js";', s.it("rate", s.eq("RATE", rate))),
    });
    repo.write(testOf("2"));
    repo.expect(["check", "old"], { exit: 0, tests: { rate: "good" } });
    repo.write({ ...testOf("3"), "lib/inner/rate.js": "export const RATE = 3;\n" });
    repo.expect(["check", "HEAD"], { exit: 0, tests: { rate: "good" } });
    repo.write({ "lib/inner/rate.js": "export const RATE = 4;\n" });
    repo.expect(["check", "HEAD"], { exit: 1, tests: { rate: "broken" } });
  });

  it("is an empty folder until it is initialised", () => {
    const repo = withSubmodules();
    repo.git("submodule", "deinit", "-q", "-f", "lib");
    for (const which of [{}, { tree: at("old") }])
      expect(fs.readdirSync(snapshotOf(repo, which).path("lib"))).toEqual([]);
  });

  it("is there on the base when the change removes it", () => {
    const repo = withSubmodules();
    repo.git("rm", "-qf", "lib");
    expect(rateIn(snapshotOf(repo, { tree: at("old") }))).toBe("1");
  });

  it("is an error where its commit is lacking", () => {
    const repo = withSubmodules();
    repo.git("update-index", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
    expect(() => snapshotOf(repo, { head: staged })).toThrow("The submodule lib lacks the commit 1111111.");
  });

  it("is a link to the checkout's if it is shared", () => {
    const repo = withSubmodules();
    for (const name of ["lib", "lib/inner"])
      expect(fs.realpathSync(snapshotOf(repo, { shared: [name] }).path(name))).toBe(repo.path(name));
  });
});

describe("a sparse partial clone", () => {
  function sparseClone(...patterns) {
    const origin = repoWith("node-test", {
      base: { ...addProject(s, CLAMP_BUGGY), "src/a.txt": "a", "src/b.txt": "b", "far/c.js": "//c", "old/d.js": "//d" },
      change: { ...CAPS, "src/a.txt": "A", "src/b.txt": null, "far/c.js": "//C", "old/d.js": null },
    });
    origin.git("config", "uploadpack.allowFilter", "true");
    origin.git("clone", "-q", "--filter=blob:none", "--sparse", `file://${origin.dir}`, "../clone");
    const clone = new Repo(origin.path("../clone"));
    clone.git("sparse-checkout", "set", ...patterns);
    return { clone, goOffline: () => fs.renameSync(origin.dir, `${origin.dir}-away`) };
  }
  const packsOf = (repo) => fs.readdirSync(repo.path(".git/objects/pack")).filter((name) => name.endsWith(".pack"));

  it.each([
    ["a cone", ["--sparse-index", "src", "test"]],
    ["patterns", ["--no-cone", "/*", "!/far/", "!old"]],
  ])("with %s fetches the base's files at once, and none from outside", (_, patterns) => {
    const { clone } = sparseClone(...patterns);
    const before = packsOf(clone).length;
    const { notes } = clone.expect(["check", "origin/main"], { exit: 0, tests: { caps: "good" } });
    expect(notes.join()).toMatch(/far\/c\.js and old\/d\.js.*sparse checkout/);
    expect(packsOf(clone).length - before).toBe(1);
    expect(clone.git("rev-list", "--objects", "--missing=print", "--all").match(/^\?/gm)).toHaveLength(3);
  });

  it("has what the checkout has, offline", () => {
    const { clone, goOffline } = sparseClone("--sparse-index", "src", "test");
    goOffline();
    const snapshot = snapshotOf(clone);
    expect(filesUnder(snapshot.dir)).toEqual(filesUnder(clone.dir));
    expectSameAnswers(snapshot, clone, "status -sb", "ls-files -t", "sparse-checkout list");
    clone.expect(["check", "origin/main"], { exit: 2, error: /lacks the content of .*src\/a\.txt/ });
  });

  it("keeps redproof's configuration from outside the cone", () => {
    const repo = newRepo({ ".redproof/config.json": "{}", "src/a.js": "", "far/b.js": "" });
    repo.git("sparse-checkout", "set", "src");
    expect([...new Repository(repo.dir).workingTree().keys()]).toEqual([".redproof/config.json", "src/a.js"]);
  });
});

describe("git in a snapshot", () => {
  const QUESTIONS = [
    "status -sb",
    "ls-files --stage",
    "diff",
    "diff --cached",
    "diff-files --name-only",
    "describe --dirty",
    "remote -v",
    "for-each-ref",
    "stash list",
    "rev-parse --abbrev-ref HEAD origin/HEAD",
    "config --get-all team.note",
    "config --type=bool team.flag",
    "check-ignore private.txt",
  ];

  function busy(...options) {
    const origin = newRepo(
      { "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "é/😀.txt": "", "é/\uff5e": "" },
      ...options,
    );
    fs.symlinkSync("a.txt", origin.path("link"));
    origin.commit({});
    origin.git("tag", "-am", "first", "v1");
    origin.git("clone", "-q", ".", "../clone");
    const repo = new Repo(origin.path("../clone"));
    repo.write({
      ".git/more": '[team]\nflag\nnote = "two \\"lines\\"\\n# \\\\"\n',
      ".git/info/exclude": "private.txt\n",
    });
    repo.git("config", "team.note", "one");
    repo.git("config", "include.path", "more");
    repo.write({ "a.txt": "stashed\n" });
    repo.git("stash", "-q");
    return repo;
  }

  function work(repo) {
    repo.write({ "a.txt": "A\n", "staged.txt": "s\n", "soon.txt": "n\n" });
    repo.git("add", "a.txt", "staged.txt");
    repo.git("add", "-N", "soon.txt");
    repo.write({ "b.txt": "B\n", "c.txt": null, "new.txt": "", "private.txt": "" });
    return repo;
  }

  it.each([["sha1"], ["sha256"]])("answers as in the checkout, with %s", (format) => {
    const repo = work(busy(`--object-format=${format}`));
    expectSameAnswers(snapshotOf(repo), repo, ...QUESTIONS.toReversed());
  });

  it("answers as in a linked worktree with a split index and settings of its own", () => {
    const repo = busy();
    repo.git("worktree", "add", "-q", "-b", "side", "../side");
    const side = work(new Repo(repo.path("../side")));
    side.git("config", "extensions.worktreeConfig", "true");
    side.git("config", "--worktree", "team.note", "side");
    side.git("config", "--worktree", "core.worktree", side.dir);
    side.git("update-index", "--split-index");
    const snapshot = snapshotOf(side);
    expectSameAnswers(snapshot, side, ...QUESTIONS);
    expect(snapshot.git("rev-parse", "--show-toplevel").trim()).toBe(snapshot.dir);
  });

  it("answers as in the middle of a merge", () => {
    const repo = newRepo({ "a.txt": "a\n" });
    repo.git("branch", "other");
    repo.commit({ "a.txt": "ours\n" });
    repo.git("checkout", "-q", "other");
    repo.commit({ "a.txt": "theirs\n" });
    repo.exec(["git", "merge", "main"]);
    expectSameAnswers(snapshotOf(repo), repo, "status", "ls-files --stage");
  });

  it("takes instrumented text for no edit, and sees a test's own", () => {
    const snapshot = snapshotOf(busy(), { overlay: new Map([["a.txt", "instrumented\n"]]) });
    expect(snapshot.git("diff-index", "HEAD") + snapshot.git("status", "-s")).toBe("");
    snapshot.write({ "a.txt": "INSTRUMENTED\n", "b.txt": "B\n" });
    expect(snapshot.git("status", "-s")).toBe(" M a.txt\n M b.txt\n");
  });

  it("has the index that is being committed", () => {
    const repo = work(busy());
    const env = { GIT_INDEX_FILE: ".git/next-index" };
    repo.exec(["git", "read-tree", "HEAD"], env);
    repo.exec(["git", "add", "b.txt"], env);
    setVariables(env);
    expect(snapshotOf(repo, { head: staged }).git("status", "-s")).toBe("M  b.txt\n");
  });

  it("stands at the commit that is judged", () => {
    const repo = work(busy());
    repo.commit({});
    repo.git("branch", "earlier", "HEAD~");
    const snapshot = snapshotOf(repo, { head: at("earlier") });
    expect(snapshot.git("status", "-sb")).toBe("## earlier\n");
    expect(snapshot.git("describe", "--dirty")).toBe("v1\n");
  });

  it("lists the files of the base's world", () => {
    const repo = newRepo({ "old.txt": "old", "same.txt": "" });
    repo.commit({ "old.txt": null, "new.txt": "new" });
    const tree = (repository) =>
      withPathsFrom(repository.workingTree(), at("HEAD~")(repository), ["old.txt", "new.txt"]);
    const snapshot = snapshotOf(repo, { tree });
    expect([snapshot.git("ls-files"), snapshot.git("diff")]).toEqual(["old.txt\nsame.txt\n", ""]);
  });

  it("ignores what the user's own settings ignore", () => {
    const home = new Repo(tempDir());
    home.write({ "git/ignore": "*.mine\n", "git/config": "[team]\nnote = mine\n" });
    setVariables({ XDG_CONFIG_HOME: home.dir });
    const repo = newRepo({ "a.txt": "" });
    repo.write({ "a.mine": "" });
    const snapshot = snapshotOf(repo);
    repo.env.XDG_CONFIG_HOME = home.dir;
    expectSameAnswers(snapshot, repo, "status -s --ignored", "config team.note");
  });

  it("runs no hook, and changes neither the checkout nor its remote", () => {
    const repo = busy();
    fs.mkdirSync(repo.path(".git/mine"));
    fs.writeFileSync(repo.path(".git/mine/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    repo.git("config", "core.hooksPath", repo.path(".git/mine"));
    const state = () => [repo.path(".git"), repo.path("../repo/.git")].map((dir) => filesUnder(dir));
    const before = state();
    const snapshot = snapshotOf(repo);
    snapshot.write({ "a.txt": "edited" });
    for (const command of ["commit -qam edit", "tag v2", "stash drop", "config team.name new", "gc -q --prune=now"])
      snapshot.git(...command.split(" "));
    expect(snapshot.exec(["git", "push", "origin", "v2"]).output).toMatch(/does not push/);
    expect(state()).toEqual(before);

    const bare = tempDir();
    snapshot.git("init", "-q", "--bare", bare);
    snapshot.git("push", "-q", bare, "v2");
  });
});

describe("a hook that changes folder", () => {
  it.each([
    ["an absolute git directory", (gitDir) => ({ GIT_DIR: gitDir, GIT_INDEX_FILE: `${gitDir}/index` })],
    ["a relative work tree", (gitDir) => ({ GIT_DIR: gitDir, GIT_WORK_TREE: "." })],
    ["a relative git directory", () => ({ GIT_DIR: ".git" })],
    ["another repository's variables", (_, other) => ({ GIT_DIR: other, GIT_INDEX_FILE: `${other}/index` })],
  ])("finds its linked worktree, given %s", (_, variablesFor) => {
    const repo = newRepo({ "app/a.txt": "a", "b.txt": "b" });
    repo.git("worktree", "add", "-q", "../side");
    setVariables(variablesFor(repo.path(".git/worktrees/side"), newRepo({ "other.txt": "" }).path(".git")));
    const repository = new Repository(repo.path("../side/app"));
    expect([repository.root, ...repository.index().keys()]).toEqual([repo.path("../side"), "app/a.txt", "b.txt"]);
  });

  it("keeps to a git directory that is named and lies elsewhere", () => {
    const repo = newRepo({ "app/a.txt": "a" });
    fs.renameSync(repo.path(".git"), repo.path("../store"));
    setVariables({ GIT_DIR: "../../store", GIT_WORK_TREE: ".." });
    expect([...new Repository(repo.path("app")).workingTree().keys()]).toEqual(["app/a.txt"]);
  });
});

it("a tracked link is a plain file where core.symlinks is off", () => {
  const origin = newRepo({ "a.txt": "a" });
  fs.symlinkSync("a.txt", origin.path("link"));
  origin.commit({});
  origin.git("clone", "-q", "-c", "core.symlinks=false", ".", "../clone");
  const clone = new Repo(origin.path("../clone"));
  expect(filesUnder(snapshotOf(clone).dir)).toEqual({ "a.txt": "a", link: "a.txt" });
  clone.write({ link: "b.txt" });
  expect(new Repository(clone.dir).workingTree().get("link").mode).toBe("120000");
  expect(snapshotOf(clone).read("link")).toBe("b.txt");
});

describe("node_modules", () => {
  function installed() {
    const repo = newRepo({ "packages/own/index.js": "own" });
    const files = [
      ".pnpm/dep@1/index.js",
      "plain/index.js",
      ".bin/tool.cmd",
      ".prisma/client/index.js",
      ".experimental-vitest-cache/entry",
      ".vite-temp/entry",
    ];
    repo.write(Object.fromEntries(files.map((name) => [`node_modules/${name}`, name])));
    const links = {
      dep: ".pnpm/dep@1",
      ".bin/plain": "../plain/index.js",
      own: "../packages/own",
      absolute: repo.path("packages/own"),
      outside: "../../outside",
    };
    fs.mkdirSync(repo.path("../outside"));
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, repo.path(`node_modules/${name}`));
    return repo;
  }
  const real = (snapshot, name) => fs.realpathSync(snapshot.path(`node_modules/${name}`));

  it("has links to packages, copies of generated code and of files, and no caches", () => {
    const repo = installed();
    const snapshot = snapshotOf(repo);
    for (const name of ["dep", "plain", ".pnpm", ".bin/plain"]) expect(real(snapshot, name)).toBe(real(repo, name));
    for (const name of [".prisma/client/index.js", ".bin/tool.cmd"])
      expect([real(snapshot, name), snapshot.read(`node_modules/${name}`)]).toEqual([
        snapshot.path(`node_modules/${name}`),
        name,
      ]);
    expect(fs.readdirSync(snapshot.path("node_modules")).filter((name) => /vite/.test(name))).toEqual([]);
  });

  it("has junctions only for folders where links take a privilege, as on Windows", () => {
    const repo = installed();
    fs.symlinkSync("packages/own/index.js", repo.path("main.js"));
    const { symlinkSync } = fs;
    const refusing = vi.spyOn(fs, "symlinkSync").mockImplementation((target, name, kind) => {
      if (kind !== "junction") throw Object.assign(new Error("not permitted"), { code: "EPERM" });
      symlinkSync(target, name);
    });
    syncBuiltinESMExports();
    onTestFinished(() => {
      refusing.mockRestore();
      syncBuiltinESMExports();
    });
    const snapshot = snapshotOf(repo);
    const isLink = (name) => fs.lstatSync(snapshot.path(name)).isSymbolicLink();
    expect(["main.js", "node_modules/.bin/plain", "node_modules/own"].map(isLink)).toEqual([false, false, true]);
    expect([snapshot.read("main.js"), real(snapshot, "own")]).toEqual(["own", snapshot.path("packages/own")]);
  });

  it("is a copy with ownsModules", () => {
    const repo = installed();
    const snapshot = snapshotOf(repo, { ownsModules: true });
    expect(["dep", ".bin/plain", "own", "absolute", "outside"].map((name) => real(snapshot, name))).toEqual([
      snapshot.path("node_modules/.pnpm/dep@1"),
      snapshot.path("node_modules/plain/index.js"),
      snapshot.path("packages/own"),
      snapshot.path("packages/own"),
      repo.path("../outside"),
    ]);
    expect(fs.readlinkSync(snapshot.path("node_modules/dep"))).toBe(".pnpm/dep@1");
    expect(fs.existsSync(snapshot.path("node_modules/.vite-temp"))).toBe(false);
    snapshot.write({ "node_modules/dep/index.js": "patched" });
    expect(repo.read("node_modules/dep/index.js")).toBe(".pnpm/dep@1/index.js");
  });
});

it("a path into the checkout leads into the snapshot in an ignored .env file", () => {
  const repo = newRepo({ ".gitignore": ".env*\n*.local\n" });
  fs.mkdirSync(`${repo.dir} copy`);
  const moved = (dir) => `A=${dir}\r\nB="${dir}/é"\nC=sqlite:///${dir}/db?x=1\nD=${dir}/a:${dir}\nE=file:${dir} # é\n`;
  const kept = `F=${repo.dir}2/db\nG=/mnt${repo.dir}\nH="${repo.dir} copy/db"\nI=\${X}${repo.dir}\nJ=db:/${repo.dir}\n`;
  repo.write({ "api/.env.test": moved(repo.dir) + kept, "notes.local": repo.dir });
  const snapshot = snapshotOf(repo);
  expect([snapshot.read("api/.env.test"), snapshot.read("notes.local")]).toEqual([
    moved(snapshot.dir) + kept,
    repo.dir,
  ]);
});

it("pnpm downloads no other version of itself into a snapshot", () => {
  const { file, it: test, eq, manifest } = RUNNERS["node-test"].spell;
  const base = {
    "package.json": JSON.stringify({ ...manifest, packageManager: "pnpm@10.999.0" }),
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
    "src/one.js": "export const one = () => 1;\n",
    "test/one.test.js": file(
      'import { execSync } from "node:child_process";\nimport { one } from "../src/one.js";',
      test("is one", 'execSync("pnpm root");', eq("one()", "1")),
    ),
  };
  const { functions } = repoWith("node-test", { install: { pnpm: "10" }, base }).expect(["audit"], { exit: 0 });
  expect(functions.map(({ verdict }) => verdict)).toEqual(["guarded"]);
});
