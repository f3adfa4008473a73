// A worker keeps dependencies loaded, with whatever earlier trials have told them. A mutant that skips the reset of one
// then fails a test that it would pass by hand. So for each statement that could be such a reset, the mutant that skips
// little else must fail in a new process too. If it does not, so must all the others that may skip the statement.
import { isBuiltin } from "node:module";
import { languageNameOf, languageOf } from "../languages/index.ts";
import type { OutwardEffect } from "../languages/language.ts";
import { holds } from "../languages/text.ts";
import { referencesOf } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { RUNNER_MODULES } from "../runners/index.ts";
import { occurrences } from "../support/collections.ts";
import { isInside } from "../support/paths.ts";
import { Clean } from "./cleanliness.ts";
import type { Coverage } from "./coverage.ts";
import type { Mutant } from "./instrument.ts";
import type { MutantTester, TestedMutant } from "./mutant-tester.ts";
import type { Settle } from "./survivors.ts";
import type { Killer } from "./trial-order.ts";

interface Doubted extends Killer {
  readonly mutant: Mutant;
  readonly tested: TestedMutant;
}

function surelySkips({ mutation }: Mutant, effect: OutwardEffect): boolean {
  return mutation.operator === "call"
    ? mutation.start === effect.start
    : mutation.operator === "block" && holds(mutation, effect);
}

/** The mutants that may skip a statement. First comes the one that skips the least besides. */
function skipping(effect: OutwardEffect, mutants: readonly Mutant[]): Mutant[] {
  const sizeOf = ({ mutation }: Mutant): number => mutation.end - mutation.start;
  const sure = mutants.filter((mutant) => surelySkips(mutant, effect)).sort((a, b) => sizeOf(a) - sizeOf(b));
  const earlier = mutants.filter(({ mutation }) => holds(effect.within, mutation) && mutation.start < effect.start);
  return [...new Set([...sure, ...earlier])];
}

/** Each round has a process of its own, and runs tests of one file, each once and in their order. */
function roundsOf(kills: readonly Doubted[]): Doubted[][] {
  const seen = occurrences();
  const roundOf = ({ plainRun: { file }, index, tested, mutant }: Doubted): string =>
    tested.isEarly || tested.basis.decisive?.tests.length !== 1 ? mutant.id : `${seen(`${index} ${file}`)} ${file}`;
  const inOrder = kills.toSorted((a, b) => a.index - b.index || a.mutant.site - b.mutant.site);
  return [...Map.groupBy(inOrder, roundOf).values()];
}

/** Not a relative path, the usual alias of a project's own folder, a built-in module or a runner. */
const isPackage = (specifier: string): boolean =>
  /^@?\w/.test(specifier) && !isBuiltin(specifier) && !RUNNER_MODULES.some((name) => isInside(name, specifier));

async function importsPackage(project: Project, path: string): Promise<boolean> {
  return (await referencesOf(project, path)).imports.some(isPackage);
}

/** Whether a package's objects can come to the source: it imports one, or the tests' side hands one on. */
async function reachesPackages(project: Project): Promise<boolean> {
  const { files } = project;
  for (const path of project.sources())
    if (project.roleOf(path) === "source" && (await importsPackage(project, path))) return true;
  for (const path of files.tree.keys()) {
    const isOfTests = languageNameOf(path) && files.has(path) && /^(test|support)$/.test(project.roleOf(path));
    if (!isOfTests || !(await importsPackage(project, path))) continue;
    if ((await languageOf(path)).handsOnPackage?.(files.code(path), isPackage)) return true;
  }
  return false;
}

const reachFound = new WeakMap<Project, Promise<boolean>>();

export class DoubtedKills {
  readonly #coverage: Coverage;
  readonly #tester: MutantTester;
  /** For each statement, the mutants that may skip it, and whether the first can speak for the rest. */
  readonly #statements: { readonly mutants: readonly Mutant[]; readonly hasSure: boolean }[] = [];
  readonly #doubtful = new Set<Mutant>();
  readonly #held = new Map<Mutant, Doubted>();

  constructor(coverage: Coverage, tester: MutantTester) {
    this.#coverage = coverage;
    this.#tester = tester;
  }

  /** Finds those of the mutants whose kills are to be held back. */
  async expect(mutants: readonly Mutant[]): Promise<void> {
    const { world, plainRuns } = this.#coverage;
    if (mutants.length === 0 || !plainRuns.keys().some((file) => world.keepsDependencies(file))) return;
    const { project } = world.content;
    const isInReach = await reachFound.getOrInsertComputed(project, reachesPackages);
    for (const [source, own] of Map.groupBy(mutants, (mutant) => mutant.source)) {
      if (!isInReach && !(await importsPackage(project, source.path))) continue;
      for (const effect of (await languageOf(source.path)).outwardEffects?.(source) ?? []) {
        const found = skipping(effect, own);
        this.#statements.push({ mutants: found, hasSure: found.some((mutant) => surelySkips(mutant, effect)) });
        for (const mutant of found) this.#doubtful.add(mutant);
      }
    }
  }

  /** Takes the result if it is a kill in doubt. */
  holdBack(mutant: Mutant, tested: TestedMutant): boolean {
    const { killer } = tested;
    if (!killer || !this.#doubtful.has(mutant) || !this.#coverage.world.keepsDependencies(killer.plainRun.file))
      return false;
    this.#held.set(mutant, { ...killer, mutant, tested });
    return true;
  }

  /** Settles those that are held back, and gives the ones whose kill did not come again. */
  async #repeat(mutants: readonly Mutant[], settle: Settle): Promise<Set<Mutant>> {
    const { world } = this.#coverage;
    const kills = [...new Set(mutants)].flatMap((mutant) => this.#held.get(mutant) ?? []);
    const refuted: Doubted[] = [];
    await world.each(roundsOf(kills), async (workspace, round) => {
      for (const [i, kill] of round.entries()) {
        const { mutant, tested } = kill;
        this.#held.delete(mutant);
        if (await this.#tester.killsAgain(workspace, mutant, tested, i === 0 ? Clean.process : Clean.files))
          settle(mutant, tested);
        else refuted.push(kill);
      }
    });
    await world.each(refuted, async (workspace, { mutant, tested: { isEarly } }) =>
      settle(mutant, await this.#tester.test(workspace, mutant, { clean: Clean.process, isEarly })),
    );
    return new Set(refuted.map(({ mutant }) => mutant));
  }

  async settleAll(settle: Settle): Promise<void> {
    const firsts = this.#statements.flatMap(({ mutants, hasSure }) => (hasSure ? mutants.slice(0, 1) : mutants));
    const refuted = await this.#repeat(firsts, settle);
    const resets = this.#statements.filter(({ mutants }) => mutants.some((mutant) => refuted.has(mutant)));
    await this.#repeat(
      resets.flatMap(({ mutants }) => mutants),
      settle,
    );
    for (const { mutant, tested } of this.#held.values()) settle(mutant, tested);
  }
}
