// In a large repository, `check` leaves out what is far from the change. No verdict may come from that.
import { expect, it } from "vitest";
import { IS_WHOLE } from "../support/matrix.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { ADD, addProject, CLAMP, CLAMP_BUGGY, use } from "../support/sample.js";

const s = RUNNERS["node-test"].spell;
const FILLERS = Object.fromEntries(Array.from({ length: 10_000 }, (_, i) => [`far/${i % 50}/${i}.txt`, ""]));

it.runIf(IS_WHOLE)("leaves out only what nothing names, and judges again with every file where that shows", () => {
  const repo = repoWith("node-test", {
    base: { ...FILLERS, ...addProject(s, `import "../limits/index.js";\n${CLAMP_BUGGY}`), "limits/index.js": "" },
  });
  const withTest = (...body) =>
    repo.write({
      "src/math.js": ADD + CLAMP,
      "test/clamp.test.js": s.file('import fs from "node:fs";', use("add", "clamp"), s.it("caps", ...body)),
    });
  const seesFarFolder = (expected) => s.eq('fs.readdirSync(".").some((name) => /^fa/.test(name))', expected);
  const caps = s.eq("clamp(9, 5)", "5");

  withTest(caps, seesFarFolder("false"));
  const { tests } = repo.expect(["check", "main"], { exit: 0, tests: { caps: "good" } });
  expect(tests[0].reason).toMatch(/Expected values/);
  withTest(caps, seesFarFolder("true"));
  repo.expect(["check", "main"], { exit: 0, tests: { caps: "good" } });
  repo.commit({ "plugins/a/package.json": '{ "ok": true }', "plugins/b/package.json": '{ "ok": false }' });
  repo.git("branch", "with-plugins");
  withTest(
    caps,
    'for (const name of fs.readdirSync("plugins"))',
    s.eq("JSON.parse(fs.readFileSync(`plugins/${name}/package.json`)).ok", "true"),
  );
  repo.expect(["check", "with-plugins"], { exit: 1, tests: { caps: "broken" } });
  // The old source imports a folder that the new one does not name. Without it, this test would fail on the base.
  withTest(s.eq("add(1, 1)", "2"));
  expect(repo.expect(["check", "main"], { exit: 1, tests: { caps: "vacuous" } }).tests[0].base).toBe("pass");
});
