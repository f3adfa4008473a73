// Looks for a mutant that a new test kills, and that no older test does.
import type { Coverage } from "../../engine/coverage.ts";
import type { Mutant } from "../../engine/instrument.ts";
import { type Candidate, type Proof, prove } from "../../engine/prove.ts";
import type { TestId } from "../../runners/identity.ts";
import type { Context } from "./context.ts";
import { type RanTest, testIn } from "./outcomes.ts";
import { Selection } from "./selection.ts";
import { coverAllReaching, survivorsOf } from "./survivors.ts";
import type { OpenWorld } from "./worlds.ts";

/** A test through a whole application reaches thousands. What it alone guards lies in the code that few others run. */
const MUTANTS_A_TEST = { first: 8, most: 80 };

/** Gives the proofs in the order of the tests. Every test counts as older but the `newTests`. */
export async function proveUnguarded(
  context: Context,
  world: OpenWorld,
  tests: readonly { readonly test: RanTest; readonly candidate: Candidate<Mutant> }[],
  newTests: readonly TestId[],
): Promise<Proof<Mutant>[]> {
  const older = (): Coverage => {
    const fresh = new Set(newTests.map((id) => testIn(world, id)?.outcome));
    return world.coverage.only((plainRun, index) => !fresh.has(plainRun.outcomes[index]));
  };
  const byOlder = new Selection({ ...world, coverage: older() }, world.instrumenter.mutants);
  const pools = tests.map(({ test, candidate }) => {
    const near = new Set([
      ...byOlder.own(test),
      ...byOlder.shared(test).filter((mutant) => byOlder.isNamedBy(test, mutant)),
    ]);
    return byOlder.mostParticular(
      candidate.mutants.filter((mutant) => near.has(mutant)),
      MUTANTS_A_TEST.most,
    );
  });
  const proofs: Proof<Mutant>[] = tests.map(() => ({ useless: [] }));
  const killed = new Set<Mutant>();
  const tried = tests.map(() => new Set<Mutant>());
  const sift = async (mutants: readonly Mutant[]): Promise<void> => {
    const missed = new Set(await survivorsOf(older(), mutants, { reachingTestsOnly: true }));
    for (const mutant of mutants) if (!missed.has(mutant)) killed.add(mutant);
  };
  // The older tests in files that have run already kill most, so the others run only when a witness is in sight.
  const searchAmong = async (from: number, to: number): Promise<void> => {
    const unproven = [...tests.keys()].filter((i) => !proofs[i]?.mutant);
    await sift(
      [...new Set(unproven.flatMap((i) => pools[i]?.slice(from, to) ?? []))].filter((mutant) => !killed.has(mutant)),
    );
    for (let open = unproven; open.length > 0;) {
      const left = (i: number): Mutant[] =>
        (pools[i] ?? []).slice(from, to).filter((mutant) => !killed.has(mutant) && !tried[i]?.has(mutant));
      const found = await prove(
        world.coverage,
        open.map((i) => ({ ...(tests[i]?.candidate as Candidate<Mutant>), mutants: left(i) })),
      );
      for (const [n, i] of open.entries())
        proofs[i] = { ...proofs[i], mutant: undefined, ...(found[n] as Proof<Mutant>) };
      for (const i of open) for (const mutant of proofs[i]?.useless ?? []) tried[i]?.add(mutant);
      const witnesses = [...new Set(found.flatMap(({ mutant }) => mutant ?? []))];
      if (witnesses.length > 0) await coverAllReaching(context, world.coverage, witnesses);
      await sift(witnesses);
      open = open.filter((i) => killed.has(proofs[i]?.mutant as Mutant));
    }
  };
  await searchAmong(0, MUTANTS_A_TEST.first);
  await searchAmong(MUTANTS_A_TEST.first, MUTANTS_A_TEST.most);
  return proofs;
}
