import type { Repository } from "../git/repository.ts";
import { languageNameOf, languageOf } from "../languages/index.ts";
import type { TestFacts, TextFile, WrittenTest } from "../languages/language.ts";
import { UnreadableFile } from "../languages/text.ts";
import type { Project } from "./project.ts";

export type ParsedTests = ReadonlyMap<string, { readonly file: TextFile; readonly facts: TestFacts }>;

const knownFacts = new WeakMap<Repository, Map<string, TestFacts>>();

/** Parses those of `paths` that are test files. One that does not parse is left out: the runner will say why. */
export async function parseTests(project: Project, paths: readonly string[]): Promise<ParsedTests> {
  const parsed = new Map<string, { file: TextFile; facts: TestFacts }>();
  const known = knownFacts.getOrInsert(project.files.repository, new Map());
  project.files.preload(paths);
  for (const path of paths.filter((each) => project.files.has(each) && languageNameOf(each))) {
    try {
      const file = project.files.code(path);
      const language = await languageOf(path);
      const facts = known.getOrInsertComputed(`${path}\0${file.text}`, () => language.tests(file));
      // The tests of two states are told apart by identity, also where the file is the same.
      parsed.set(path, { file, facts: { ...facts, tests: facts.tests.map((test) => ({ ...test })) } });
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
    }
  }
  return parsed;
}

/** Whether a title as it is written can give this name when it runs. */
function couldName({ name: written }: WrittenTest, name: string): boolean {
  const computed = /\$\{.*?\}|%[a-z#$]|\$[\w.]+|["'`]\s*\+.*?(?:\+\s*["'`]|$)|[`"']/;
  const parts = written.split(computed);
  if (parts.length === 1) return name.startsWith(`${written}[`);
  let at = 0;
  return parts.every((part) => {
    at = name.indexOf(part, at);
    return at !== -1;
  });
}

/** The written test that a run of this name comes from. */
export function writtenFor(name: string, tests: readonly WrittenTest[], occurrence = 0): WrittenTest | undefined {
  const exact = tests.filter((test) => test.name === name);
  return exact[occurrence] ?? exact[0] ?? tests.find((test) => couldName(test, name));
}
