import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { IS_WHOLE, inMatrix } from "../support/matrix.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { CLAMP, CLAMP_BUGGY, PY_CLAMP, PY_CLAMP_BUGGY } from "../support/sample.js";
import { pythonToolchain } from "../support/toolchains.js";

const PLUGINS = ["pytest==9.*", "pytest-asyncio", "pytest-xdist", "pytest-cov", "django", "pytest-django"];
const TEST = "from calc import clamp\n\n\ndef test_caps():\n    assert clamp(9, 5) == 5\n";
const pyproject = (options) => ({ "pyproject.toml": `[tool.pytest.ini_options]\npythonpath = ["src"]\n${options}\n` });

function fix({ file = "src/calc/__init__.py", test = TEST, base, pip = PLUGINS }) {
  return repoWith("pytest", {
    pip,
    base: { [file]: PY_CLAMP_BUGGY, ...base },
    change: { [file]: PY_CLAMP, "tests/test_clamp.py": test },
  });
}

function proves(repo, name = "test_caps") {
  repo.expect(["check", "main"], { exit: 0, tests: { [name]: "good" } });
  expect(repo.expect(["audit"], { exit: 0, functions: { clamp: "guarded" } }).notes).toEqual([]);
}

describe("kinds of test", () => {
  it("unittest.TestCase, with subtests", () => {
    const test =
      "import unittest\nfrom calc import clamp\n\n\nclass ClampTest(unittest.TestCase):\n    def test_caps(self):\n        for n in (2, 9):\n            with self.subTest(n):\n                self.assertEqual(clamp(n, 5), min(n, 5))\n";
    proves(fix({ test }), "ClampTest > test_caps");
  });

  it("async tests", () => {
    proves(fix({ test: TEST.replace("def test", "async def test"), base: pyproject('asyncio_mode = "auto"') }));
  });

  it("xdist and coverage in addopts", () => {
    proves(fix({ base: pyproject('addopts = "-n 2 --cov=calc --cov-fail-under=100 -x"') }));
  });

  it("doctests", () => {
    const source = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a + b\n';
    repoWith("pytest", { base: { ...pyproject('addopts = "--doctest-modules"'), "src/calc.py": source } }).expect(
      ["audit"],
      { exit: 0, functions: { add: "guarded" } },
    );
  });

  it("Django, with its database", () => {
    const base = {
      ...pyproject('DJANGO_SETTINGS_MODULE = "settings"'),
      "src/settings.py":
        'SECRET_KEY = "x"\nINSTALLED_APPS = ["calc"]\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}\n',
      "src/calc/models.py":
        "from django.db import models\nfrom calc import clamp\n\n\nclass Order(models.Model):\n    size = models.IntegerField()\n\n    def shipped(self):\n        return clamp(self.size, 5)\n",
    };
    proves(
      fix({
        base,
        test: "from calc.models import Order\n\n\ndef test_caps(db):\n    Order.objects.create(size=9)\n    assert Order.objects.get().shipped() == 5\n",
      }),
    );
  });
});

describe("environments", () => {
  const tools = () => path.join(pythonToolchain(["uv", "poetry"]), "bin");
  const project = (backend, more = "") => ({
    "pyproject.toml": `[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["pytest"]\n\n[build-system]\nrequires = ["${backend[0]}"]\nbuild-backend = "${backend[1]}"\n${more}`,
    ".gitignore": ".venv\n*.egg-info\nbuild\n__pycache__\n",
  });
  const SETUPTOOLS = ["setuptools", "setuptools.build_meta"];
  const viaChild = `import subprocess, sys\n\n\ndef test_caps():\n    out = subprocess.check_output([sys.executable, "-c", "import calc; print(calc.clamp(9, 5))"], env={}, cwd="/")\n    assert out.strip() == b"5"\n`;

  it.each([
    ...inMatrix(["an editable src layout", ["-e", "."], {}]),
    [
      "an editable flat layout, in a child with no environment",
      ["-e", "."],
      { file: "calc/__init__.py", test: viaChild },
    ],
    ...inMatrix(["a src layout that is installed as a copy", ["."], {}]),
  ])("%s", (_, what, layout) => {
    const repo = fix({ ...layout, pip: ["pytest==9.*"], base: project(SETUPTOOLS) });
    repo.must("python3", "-m", "venv", ".venv");
    repo.must(".venv/bin/pip", "install", ...what);
    proves(repo);
  });

  it.runIf(IS_WHOLE)("uv", () => {
    const repo = fix({ base: project(["hatchling", "hatchling.build"]) });
    repo.env.UV_NATIVE_TLS = "1";
    repo.must(path.join(tools(), "uv"), "sync");
    proves(repo);
  });

  it.runIf(IS_WHOLE)("Poetry, whose environment lies elsewhere", () => {
    const repo = fix({ base: project(["poetry-core", "poetry.core.masonry.api"]) });
    Object.assign(repo.env, {
      PATH: process.env.PATH + path.delimiter + tools(),
      POETRY_VIRTUALENVS_PATH: repo.path("../environments"),
      POETRY_KEYRING_ENABLED: "false",
    });
    repo.must("poetry", "install");
    proves(repo);
    expect(repo.redproof(["run"]).output).toContain("1 passed");
  });
});

it.runIf(IS_WHOLE)("Python and TypeScript in one repository", () => {
  const s = RUNNERS.vitest.spell;
  const repo = repoWith("vitest", {
    pip: ["pytest==9.*"],
    base: {
      "api/pyproject.toml": "[project]\nname = 'api'\n",
      "api/calc.py": PY_CLAMP_BUGGY,
      "web/clamp.ts": CLAMP_BUGGY,
    },
    change: {
      "api/calc.py": PY_CLAMP,
      "api/tests/test_clamp.py": TEST,
      "web/clamp.ts": CLAMP,
      "web/clamp.test.ts": s.file('import { clamp } from "./clamp";', s.it("caps", s.eq("clamp(9, 5)", "5"))),
    },
  });
  repo.expect(["check", "main"], { exit: 0, tests: { caps: "good", test_caps: "good" } });
  expect(repo.expect(["audit"], { exit: 0, functions: { clamp: "guarded" } }).functions).toHaveLength(2);
});

it.each(["spawn", "forkserver"])("code that runs in a pool started by %s needs no plain way", (method) => {
  const test = `import multiprocessing

from calc import clamp


def test_caps():
    with multiprocessing.get_context("${method}").Pool(1) as pool:
        assert pool.apply(clamp, (9, 5)) == 5
`;
  proves(fix({ test, base: pyproject(""), pip: ["pytest==9.*"] }));
});

it("a child process has only the modules that it imports itself", () => {
  const code = "import sys, calc; print({'json', 'typing', 'subprocess'} & set(sys.modules))";
  const test = `import subprocess\nimport sys\n\n\ndef test_light():\n    output = subprocess.check_output([sys.executable, "-c", "${code}"], cwd="src", text=True)\n    assert output == "set()\\n"\n`;
  const add = "def add(a, b):\n    return a + b\n";
  repoWith("pytest", {
    base: { "src/calc.py": `import json\n\n\n${add}`, "tests/test_a.py": "def test_nothing():\n    pass\n" },
    change: { "src/calc.py": add, "tests/test_light.py": test },
  }).expect(["check", "main"], { exit: 0, tests: { test_light: "good" } });
});

it("an installed module without bytecode is compiled once for all mutants, and gets none beside it", () => {
  const repo = repoWith("pytest", {
    base: {
      "src/calc/__init__.py": "import installed\n\nLIMIT = 1 + 2 * 3\n",
      "conftest.py": `import os, sys
def note(event, args):
    if event == "compile" and str(args[1]).endswith("installed.py"):
        with open(os.environ["COMPILED"], "a") as log:
            log.write("once ")
sys.addaudithook(note)
`,
      "tests/test_limit.py": "from calc import LIMIT\n\n\ndef test_limit():\n    assert LIMIT == 7\n",
    },
  });
  repo.write({ "../packages/installed.py": "" });
  const env = { PYTHONPATH: repo.path("../packages"), COMPILED: repo.path("../compiled") };
  const { mutants } = repo.expect(["mutate", "--jobs", "1"], { exit: 0 }, env);
  expect(mutants.length).toBeGreaterThan(2);
  expect([repo.read("../compiled"), fs.readdirSync(env.PYTHONPATH)]).toEqual(["once ", ["installed.py"]]);
});
