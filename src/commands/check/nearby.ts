import { OutOfTime } from "../../engine/engine.ts";
import type { Change } from "../../git/change.ts";
import { changedPaths, type Tree } from "../../git/tree.ts";
import { isNamedAsTest, isRunnerSetting, type Role } from "../../project/roles.ts";
import { pathsFarFrom } from "../../project/vicinity.ts";
import { UserError } from "../../support/errors.ts";
import type { Answer } from "../../verdicts/result.ts";
import { type Session, withSession } from "../session.ts";

/**
 * Judges a change without the parts of a large repository that are far from it. Only a clean pass is returned: anything
 * else could come from a file that was left out.
 */
export async function passNearby(
  session: Session,
  change: Change,
  roles: ReadonlyMap<string, Role>,
  check: (session: Session, change: Change) => Promise<Answer>,
): Promise<Answer | undefined> {
  const { project } = session;
  // A setting or an edited helper can weaken tests anywhere.
  const reachesFar = ([path, role]: [string, Role]): boolean =>
    isRunnerSetting(path) || (/^(test|support)$/.test(role) && change.base.has(path) && !isNamedAsTest(path));
  if ([...roles].some(reachesFar)) return undefined;
  const far = pathsFarFrom(changedPaths(change.base, change.head), project.at(change.base).files, project.files);
  if (far.size < project.files.tree.size / 2) return undefined;
  const nearby = (tree: Tree): Tree => new Map([...tree].filter(([path]) => !far.has(path)));
  const smaller = {
    ...change,
    base: nearby(change.base),
    head: nearby(change.head),
    committed: nearby(change.committed),
  };
  try {
    const answer = await withSession(project.at(smaller.head), { ...session.engine.options, cache: false }, (inner) =>
      check(inner, smaller),
    );
    return answer.findings.length === 0 && answer.tests?.every(({ head }) => head === "pass") ? answer : undefined;
  } catch (error) {
    if (error instanceof UserError && !(error instanceof OutOfTime)) return undefined;
    throw error;
  }
}
