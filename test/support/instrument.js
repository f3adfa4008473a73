import { languageOf } from "../../src/languages/index.ts";
import { applyMutation, PROBE_HOME, weave } from "../../src/languages/text.ts";

/** A file instrumented as a world would have it, and each mutant with its switch and as made by hand. */
export async function instrument(path, text) {
  const { sites, prelude } = (await languageOf(path)).source({ path, text }, { hasWatches: true });
  const numbered = sites.map((site, i) => [site, i + 10]);
  const watched = new Set(sites.flatMap(({ mutations }) => mutations.flatMap(({ watch }) => watch ?? [])));
  const watches = new Map([...watched].map((watch, i) => [watch, i + 10 + sites.length]));
  const woven = weave(text, [...prelude.map((wrapper) => [wrapper, 0]), ...numbered, ...watches]).replaceAll(
    PROBE_HOME,
    '""',
  );
  const mutants = numbered.flatMap(([{ mutations }, site]) =>
    mutations.map((mutation, i) => ({
      site,
      choice: i + 1,
      mutation,
      watchSite: watches.get(mutation.watch),
      byHand: applyMutation(text, mutation),
    })),
  );
  return { woven, mutants };
}

/** The replacements that `mutate` would report. */
export async function replacementsIn(path, text) {
  return (await instrument(path, text)).mutants
    .filter(({ mutation }) => !mutation.quiet)
    .map(({ mutation }) => mutation.replacement);
}

export async function testsIn(path, text) {
  return (await languageOf(path)).tests({ path, text }).tests;
}
