import { expect, it } from "vitest";
import { Ledger } from "../../src/gates/ledger.ts";
import { Repository } from "../../src/git/repository.ts";
import { Repo, ROOT, tempDir } from "../support/repo.js";

it("the ledger loses nothing to concurrent writers", async () => {
  const repo = new Repo(tempDir());
  repo.git("init", "-q");
  const script = `const { Ledger } = await import("${ROOT}/dist/gates/ledger.js"); const { Repository } = await import("${ROOT}/dist/git/repository.js");
      const ledger = new Ledger(new Repository(".")); for (let i = 0; i < 100; i++) ledger.append({ type: "override", gate: "green", reason: "x".repeat(7000) });`;
  await Promise.all([1, 2, 3, 4].map(() => repo.start([process.execPath, "--input-type=module", "-e", script]).ended));
  expect(new Ledger(new Repository(repo.dir)).read()).toHaveLength(400);
});
