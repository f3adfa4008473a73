// The library gives the command line's answers.
import { expect, it } from "vitest";
import { check } from "../../dist/index.js";
import { repoWith } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { addProject, use } from "../support/sample.js";

it("check finds a weakened test with nobody listening for progress", async () => {
  const s = RUNNERS["node-test"].spell;
  const change = { "test/add.test.js": s.file(use("add"), s.it("adds", s.truthy("add(2, 3)"))) };
  const { dir } = repoWith("node-test", { base: addProject(s), change });
  const { ok, findings } = await check({ cwd: dir, base: "main" });
  expect([ok, findings.map(({ rule }) => rule)]).toEqual([false, ["weakened-test"]]);
});
