import { languageOf } from "../languages/index.ts";
import type { Destination, Range, Unit } from "../languages/language.ts";
import { holds, UnreadableFile } from "../languages/text.ts";
import type { Project } from "../project/project.ts";
import { without } from "../support/collections.ts";
import { destinationsFor, movedFiles, renamedTo } from "./moves.ts";

export interface FiledUnit extends Unit {
  readonly file: string;
  readonly text: string;
}

/** The changed source files of one side. */
export type Version = ReadonlyMap<
  string,
  { readonly units: readonly FiledUnit[]; readonly exports: readonly string[] }
>;

const unitsIn = (version: Version): FiledUnit[] => [...version.values()].flatMap(({ units }) => units);
const namesIn = (version: Version): string[] =>
  [...version.values()].flatMap(({ units, exports }) => [...exports, ...units.flatMap(({ declares }) => declares)]);
/** A statement that declares nothing has no name by which to know it in the other version. */
const titleOf = ({ name, declares }: Unit): string | undefined => name ?? declares[0];

async function versionOf({ files }: Project, paths: readonly string[]): Promise<Version> {
  const version = new Map<string, { units: FiledUnit[]; exports: readonly string[] }>();
  files.preload(paths);
  for (const file of paths.filter((each) => files.has(each))) {
    try {
      const code = files.code(file);
      const { units, exports } = (await languageOf(file)).outline(code);
      version.set(file, {
        units: units.map((unit) => ({ ...unit, file, text: code.text.slice(unit.start, unit.end) })),
        exports,
      });
    } catch (error) {
      // Only a run can tell whether such a file matters: see `requireUnloaded`.
      if (!(error instanceof UnreadableFile)) throw error;
      version.set(file, { units: [], exports: [] });
    }
  }
  return version;
}

function innermost(version: Version, file: string, range: Range): FiledUnit | undefined {
  const around = version.get(file)?.units.filter((unit) => holds(unit, range)) ?? [];
  return around.find((unit) => around.every((other) => holds(other, unit)));
}

/** How the source differs between the base and the change, by its syntax trees. */
export class ChangedCode {
  /** The functions and top-level statements of the change that the base has nowhere. */
  readonly units: readonly FiledUnit[];
  /** Counted, since one class may gain a method whose name another already has. */
  readonly newNames: readonly string[];
  /** The names that no changed file declares or exports any more, and that no renamed function had. */
  readonly removedNames: readonly string[];
  readonly movedFiles: ReadonlyMap<string, string>;
  readonly #before: Version;
  readonly #after: Version;
  /** The units of the base that the change has nowhere. */
  readonly #lost: ReadonlySet<FiledUnit>;
  readonly #removed: ReadonlySet<FiledUnit>;
  readonly #changed: ReadonlySet<FiledUnit>;
  /** For each changed unit that is not new, what it was. */
  readonly #ancestors = new Map<FiledUnit, FiledUnit>();
  readonly #renames = new Map<FiledUnit, FiledUnit>();

  private constructor(before: Version, after: Version) {
    const [old, now] = [unitsIn(before), unitsIn(after)];
    this.#before = before;
    this.#after = after;
    this.units = without(now, old, ({ fingerprint }) => fingerprint);
    this.#changed = new Set(this.units);
    this.#lost = new Set(without(old, now, ({ fingerprint }) => fingerprint));
    this.newNames = [...new Set(without(namesIn(after), namesIn(before)))];
    this.movedFiles = movedFiles(before, after);

    const unpaired = new Set(this.#lost);
    const byTitle = Map.groupBy(this.#lost, titleOf);
    byTitle.delete(undefined);
    for (const isInPlace of [true, false])
      for (const unit of this.units.filter((each) => this.isNew(each))) {
        const was = byTitle
          .get(titleOf(unit))
          ?.find((each) => unpaired.has(each) && (each.file === unit.file || !isInPlace));
        if (was && unpaired.delete(was)) this.#ancestors.set(unit, was);
      }
    const added = new Set(this.units.filter((unit) => this.isNew(unit)));
    for (const unit of [...unpaired].filter(({ name }) => name)) {
      const renamed = renamedTo(unit, [...added]);
      if (renamed && added.delete(renamed) && unpaired.delete(unit)) this.#renames.set(unit, renamed);
    }
    this.#removed = unpaired;
    const kept = new Set([...namesIn(after), ...[...this.#renames.keys()].flatMap(({ declares }) => declares)]);
    this.removedNames = [...new Set(namesIn(before))].filter((name) => !kept.has(name));
  }

  static async between(before: Project, after: Project, paths: readonly string[]): Promise<ChangedCode> {
    return new ChangedCode(await versionOf(before, paths), await versionOf(after, paths));
  }

  /** The base has nothing of that name. */
  isNew(unit: FiledUnit): boolean {
    return !this.#ancestors.has(unit);
  }

  /** The changed unit that a part of the change's source lies directly in. */
  unitAt(file: string, range: Range): FiledUnit | undefined {
    const unit = innermost(this.#after, file, range);
    return unit && this.#changed.has(unit) ? unit : undefined;
  }

  /** What has become of a part of the base's source, unless it is the same in the change. */
  fateOf(file: string, range: Range): "changed" | "removed" | undefined {
    const unit = innermost(this.#before, file, range);
    return unit && this.#lost.has(unit) ? (this.#removed.has(unit) ? "removed" : "changed") : undefined;
  }

  destinationsFor(file: string): Map<string, Destination> {
    return destinationsFor(file, this.#before, this.#after, this.#renames);
  }

  /** The edits that make each changed unit of a file what it was, and leave the new ones. The last comes first. */
  editsToPutBack(file: string): (Range & { readonly text: string })[] {
    const all = this.#after.get(file)?.units ?? [];
    // A class that gained a field would lose its new methods with it.
    const holdsNewCode = (unit: FiledUnit): boolean =>
      !unit.name &&
      all.some((each) => each !== unit && holds(unit, each) && this.#changed.has(each) && this.isNew(each));
    const units = all.filter((unit) => this.#ancestors.has(unit) && !holdsNewCode(unit));
    return units
      .filter((unit) => !units.some((other) => other !== unit && holds(other, unit)))
      .map((unit) => ({ start: unit.start, end: unit.end, text: this.#ancestors.get(unit)?.text ?? "" }))
      .sort((a, b) => b.start - a.start);
  }
}
