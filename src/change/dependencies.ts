import { posix } from "node:path";
import { splitLines } from "../languages/text.ts";
import type { Files } from "../project/files.ts";
import { without } from "../support/collections.ts";
import { type Document, documentAt } from "./documents.ts";

type Pin = readonly [name: string, version: unknown];

const entriesOf = (table: Document | undefined): [string, Document][] => Object.entries(table ?? {});
const valuesOf = (table: Document | undefined): Document[] => Object.values(table ?? {});

/** `@scope/name@1.2`, as lock files spell it. */
function pinOf(spelled: string): Pin {
  const [, name = "", version] = /^\/?(@?[^@]+)@?(.*)/.exec(spelled) ?? [];
  return [name, version];
}

/** `name[extra]>=1.2`, as Python spells it. */
function requirementOf(spelled: string): Pin {
  const [, name = "", version] = /^\s*([\w.-]*)([^#]*)/.exec(spelled) ?? [];
  return [name, version?.replace(/\s/g, "")];
}

function pinsOfPyproject({ project = {}, tool = {}, ...rest }: Document): Pin[] {
  const lists = [
    project.dependencies,
    ...valuesOf(project["optional-dependencies"]),
    ...valuesOf(rest["dependency-groups"]),
  ];
  const ofPoetry = [tool.poetry, ...valuesOf(tool.poetry?.group)].flatMap((each) => entriesOf(each?.dependencies));
  // A group can also include another.
  const requirements = lists.flat().filter((each) => typeof each === "string");
  return [...requirements.map(requirementOf), ...ofPoetry];
}

const READERS: readonly [RegExp, (document: Document) => Pin[]][] = [
  [/^package\.json$/, ({ dependencies, devDependencies }) => entriesOf({ ...dependencies, ...devDependencies })],
  [
    /^package-lock\.json$/,
    ({ packages }) => entriesOf(packages).map(([path, each]) => [path.replace(/.*node_modules\//, ""), each.version]),
  ],
  [/^pnpm-lock\.yaml$/, ({ packages }) => Object.keys(packages ?? {}).map(pinOf)],
  [/^yarn\.lock$/, (entries) => entriesOf(entries).map(([range, each]) => [pinOf(range)[0], each?.version])],
  [/^bun\.lock$/, ({ packages }) => valuesOf(packages).map((each) => pinOf(String(each[0])))],
  [/^(uv|poetry|pdm)\.lock$/, (lock) => valuesOf(lock.package).map(({ name, version }) => [name, version])],
  [/^pyproject\.toml$/, pinsOfPyproject],
  [/^Pipfile$/, (file) => entriesOf({ ...file.packages, ...file["dev-packages"] })],
];

function pinsIn(files: Files, path: string): Pin[] {
  const name = posix.basename(path);
  if (name.endsWith(".txt")) return splitLines(files.text(path) ?? "").map(requirementOf);
  return READERS.find(([pattern]) => pattern.test(name))?.[1](documentAt(files, path)) ?? [];
}

/** Distribution names and import names differ in case and punctuation. */
export function normalizePackageName(name: string): string {
  return name
    .toLowerCase()
    .replace(/^python-|^py(?=yaml)/, "")
    .replace(/[-_.]/g, "");
}

/** The outside packages whose version these manifests changed. A package that is only added is not among them. */
export function changedDependencies(before: Files, after: Files, manifests: readonly string[]): Set<string> {
  const [old = [], now = []] = [before, after].map((files) => manifests.flatMap((path) => pinsIn(files, path)));
  const kept = new Set(now.map(([name]) => name));
  const changed = without(old, now, (pin) => JSON.stringify(pin)).filter(([name]) => name && kept.has(name));
  return new Set(changed.map(([name]) => normalizePackageName(name)));
}
