// A mutant that the tests which reach it have missed may still fail a test that reads what those cached. Or it may live
// on what an earlier trial left behind. So it must also pass its files whole, in a new process. Many share each process.
import { Clean } from "./cleanliness.ts";
import type { Coverage } from "./coverage.ts";
import { GroupRun } from "./group-run.ts";
import type { Mutant } from "./instrument.ts";
import type { MutantTester, TestedMutant } from "./mutant-tester.ts";
import { groupsOf, Survivor } from "./survivor-groups.ts";

export type Settle = (mutant: Mutant, tested: TestedMutant) => void;

/** Settles each of these mutants: it has passed all its files, or one of them has killed it after all. */
export async function confirmSurvivors(
  coverage: Coverage,
  tester: MutantTester,
  candidates: ReadonlyMap<Mutant, TestedMutant>,
  settle: Settle,
): Promise<void> {
  const inOrder = [...candidates].sort(([a], [b]) => a.site - b.site || a.choice - b.choice);
  const unsettled = new Set(inOrder.map(([mutant, tested]) => new Survivor(coverage, mutant, tested)));
  const end = (survivor: Survivor, tested: TestedMutant): void => {
    unsettled.delete(survivor);
    settle(survivor.mutant, tested);
  };
  const endPassed = (survivors: Iterable<Survivor>): void => {
    for (const survivor of survivors)
      if (unsettled.has(survivor) && survivor.open.size === 0)
        end(survivor, { ...survivor.tested, basis: { sites: survivor.sites } });
  };
  endPassed(unsettled);
  while (unsettled.size > 0)
    await coverage.world.each(groupsOf([...unsettled]), async (workspace, group) => {
      const run = new GroupRun(workspace, group);
      if (!group.isEarly) await run.rehearse();
      await run.perform();
      for (const [survivor, onlyFile] of run.suspects) {
        const { isEarly } = survivor.tested;
        const alone = await tester.test(workspace, survivor.mutant, { clean: Clean.process, isEarly, onlyFile });
        if (alone.mutantResult.kills.length > 0 || alone.mutantResult.stoppedFrom) end(survivor, alone);
        else survivor.open.delete(onlyFile);
      }
      endPassed(group.members);
    });
}
