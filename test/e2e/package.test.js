// redproof as its users get it, and the manual as they read it.

import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { IS_WHOLE } from "../support/matrix.js";
import { Repo, ROOT, repoWith, tempDir } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import {
  ADD,
  addProject,
  CLAMP,
  CLAMP_BUGGY,
  PY_ADD,
  PY_CLAMP,
  PY_CLAMP_BUGGY,
  pyProject,
  pyTest,
  use,
} from "../support/sample.js";

const s = RUNNERS.vitest.spell;
const checkout = new Repo(ROOT);
const javascript = () =>
  repoWith("vitest", {
    base: addProject(s, CLAMP_BUGGY),
    change: {
      "src/math.js": ADD + CLAMP,
      "test/clamp.test.js": s.file(use("clamp"), s.it("caps", s.eq("clamp(9, 5)", "5"))),
    },
  });
const python = () =>
  repoWith("pytest", {
    base: pyProject(PY_CLAMP_BUGGY),
    change: {
      "src/calc/__init__.py": PY_ADD + PY_CLAMP,
      "tests/test_clamp.py": `from calc import clamp\n${pyTest("test_caps", "assert clamp(9, 5) == 5")}`,
    },
  });

/** A git repository of the files as they are now. Packing the checkout itself would rebuild it under the other tests. */
function published() {
  const copy = new Repo(tempDir());
  const files = checkout
    .git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    .split("\0")
    .filter((file) => file && fs.existsSync(checkout.path(file)));
  copy.write(Object.fromEntries(files.map((file) => [file, fs.readFileSync(checkout.path(file))])));
  copy.git("init", "-q");
  copy.commit({});
  return copy;
}

function tarball() {
  const copy = published();
  fs.symlinkSync(checkout.path("node_modules"), copy.path("node_modules"));
  return copy.path(copy.must("npm", "pack", "--silent").trim().split("\n").at(-1));
}

describe.runIf(IS_WHOLE).each([
  ["a tarball", tarball],
  ["a git URL", () => `git+file://${published().dir}`],
])("from %s", (_, source) => {
  it("runs check as a dev dependency and globally, on Vitest and on Python without a package.json", () => {
    const spec = source();
    const repo = javascript();
    fs.rmSync(repo.path("node_modules"), { recursive: true });
    repo.must("npm", "install", "--save-dev", "--no-audit", "vitest@4.1.12", spec);
    expect(repo.must("node_modules/.bin/redproof", "check")).toMatch(/^PASS {2}1 good/);
    const viaLibrary =
      'const { check } = await import("redproof"); console.log((await check({ base: "main", cache: false })).tests[0].verdict);';
    expect(repo.must(process.execPath, "--input-type=module", "-e", viaLibrary)).toBe("good\n");

    const prefix = tempDir();
    repo.must("npm", "install", "--global", "--install-links", "--prefix", prefix, spec);
    expect(python().must(path.join(prefix, "bin/redproof"), "check")).toMatch(/^PASS {2}1 good/);
  });
});

describe("the manual", () => {
  const readme = checkout.read("README.md");

  it("shows the demo's real output", () => {
    const steady = (text) =>
      text
        .replace(/\([0-9a-f]{7}\)/g, "")
        .replace(/[\d.]+ s$/gm, "")
        .replace(/\s+/g, " ")
        .trim();
    const [, shown] = /```text\n([\s\S]*?)```/.exec(readme);
    expect(steady(checkout.must(process.execPath, "scripts/demo.js"))).toContain(steady(shown));
  });

  it("has commands that run", () => {
    const repo = javascript();
    const commands = [...readme.matchAll(/^node_modules\/\.bin\/redproof ?([^#\n]*)/gm)].map(([, args]) =>
      args.trim().split(" ").filter(Boolean),
    );
    expect(commands.length).toBeGreaterThan(3);
    for (const args of commands)
      expect(repo.redproof(args), args.join(" ")).toMatchObject({ exit: expect.toBeOneOf([0, 1]) });
  });

  it("has reference tables and schemas that match the code", () => {
    checkout.must(process.execPath, "scripts/reference.js", "--check");
  });
});
