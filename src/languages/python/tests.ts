import { digest } from "../../support/hash.ts";
import { declarationsOf, declarationsUsedBy } from "../dependencies.ts";
import type { Mark, SupportPart, TestFacts, TextFile, Wrapper, WrittenTest } from "../language.ts";
import { type Reader, stepsOf } from "../steps.ts";
import { excerpt, isPathLike } from "../text.ts";
import { ASSERTS, assertionsIn } from "./assertions.ts";
import { parse } from "./parse.ts";
import { leadingStatement, preludeOf } from "./prelude.ts";
import {
  argumentsOf,
  declaredNames,
  decoratorsOf,
  definitionOf,
  descendants,
  dottedName,
  field,
  fingerprint,
  isImport,
  isProse,
  type Node,
  type Parsed,
  waiversOf,
} from "./syntax.ts";

const HOOK = /^(set_?up|tear_?down|asyncSetUp|asyncTearDown|pytest_|collect_ignore)/i;

/** True or false where the text alone settles it. */
function truthOf(node: Node | undefined): boolean | undefined {
  const text = (field(node, "value") ?? node)?.text ?? "";
  return /^(True|[1-9]\d*|not False|["']True["'])$/.test(text)
    ? true
    : /^(False|0|None|not True)$/.test(text)
      ? false
      : undefined;
}

function isInBranch(node: Node, root: Node): boolean {
  if (descendants(root).some(({ type, start }) => type === "return_statement" && start < node.start)) return true;
  for (let outer = node.parent; outer && outer !== root.parent; outer = outer.parent) {
    if (
      outer.type === "if_statement"
        ? truthOf(field(outer, "condition")) !== true
        : /^(except|case)_clause$/.test(outer.type)
    )
      return true;
  }
  return false;
}

/** Whether a use of this name skips for certain, perhaps (undefined), or not at all. */
function skips(node: Node, root: Node): boolean | undefined {
  const name = dottedName(node);
  const condition =
    node.type === "call"
      ? argumentsOf(node).find((arg) => arg.type !== "keyword_argument" || arg.text.startsWith("condition"))
      : undefined;
  if (/(^|\.)(mark\.skipif|skipIf)$/.test(name)) return truthOf(condition);
  if (/(^|\.)skipUnless$/.test(name)) return truthOf(condition) === undefined ? undefined : !truthOf(condition);
  if (/(^|\.)mark\.xfail$/.test(name)) return condition ? truthOf(condition) : true;
  if (/(^|\.)importorskip$/.test(name)) return undefined;
  const isCalledAlone = /^(skip|xfail)$/.test(name) && node.type === "call";
  const isSkip =
    isCalledAlone ||
    /^(pytest\.(skip|xfail)|unittest\.skip|self\.skipTest)$|(^|\.)(mark\.skip|expectedFailure|SkipTest)$/.test(name);
  return isSkip && (isInBranch(node, root) ? undefined : true);
}

function marksIn(root: Node, { lines }: Parsed): Mark[] {
  return descendants(root).flatMap((node): Mark[] => {
    const isWholeName =
      /^(call|attribute|identifier)$/.test(node.type) && !/^(function|object|attribute)$/.test(node.field ?? "");
    const truth = isWholeName && skips(node, root);
    return truth === false
      ? []
      : [{ kind: truth ? "skip" : "conditional-skip", line: lines.lineAt(node.start), text: excerpt(node.text) }];
  });
}

function markOfBranch(node: Node, { lines }: Parsed): Mark[] {
  if (node.type !== "if_statement") return [];
  const condition = field(node, "condition") as Node;
  const kind = truthOf(condition) === false ? "skip" : "conditional-skip";
  return [{ kind, line: lines.lineAt(node.start), text: excerpt(`if ${condition.text}`) }];
}

function isTest(statement: Node): boolean {
  const node = definitionOf(statement);
  const isFixture = decoratorsOf(node).some((decorator) => dottedName(decorator).endsWith("fixture"));
  return node.type === "function_definition" && /^test/.test(field(node, "name")?.text ?? "") && !isFixture;
}

function holdsTests(statement: Node): boolean {
  return isTest(statement) || innerStatements(definitionOf(statement)).some(holdsTests);
}

function innerStatements(node: Node): Node[] {
  if (node.type === "function_definition") return [];
  return node.children.flatMap((child) =>
    child.type === "block" ? child.children : /_clause$/.test(child.type) ? innerStatements(child) : [],
  );
}

/** Whether it bears on tests that do not name it: a hook, an autouse fixture, `pytestmark`, a bare call. */
function actsUnasked(statement: Node): boolean {
  const names = declaredNames(statement);
  if (names.length === 0)
    return (!isProse(statement) && !/^(pass|if)_statement$/.test(statement.type)) || /skip/.test(statement.text);
  const isAutouse = decoratorsOf(definitionOf(statement)).some(({ text }) => text.includes("autouse"));
  const maySkipFile = statement.type === "expression_statement" && /\bimportorskip\(/.test(statement.text);
  return (
    isAutouse || maySkipFile || names.some((name) => HOOK.test(name) || name === "pytestmark" || name === "__test__")
  );
}

/** The rows of a table that is written out. */
function rowsIn(node: Node): Node[] {
  const tables = descendants(node, ({ type }) => !/^(list|tuple|dictionary|set|block)$/.test(type));
  return tables.findLast(({ type }) => /^(list|tuple|dictionary|set)$/.test(type))?.children ?? [];
}

const isBlock = ({ type }: Node): boolean => type === "block";
const statementsOf = (block: Node): Node[] => block.children.filter((each) => !isProse(each));

const READER: Reader<Node> = {
  fingerprint: (node) => fingerprint(node, isBlock),
  blocksIn: (node) =>
    descendants(node, (inner) => !isBlock(inner))
      .filter(isBlock)
      .map(statementsOf),
  kindOf(node) {
    const [first] = node.children;
    if (node.type === "assert_statement") return "assertion";
    if (node.type === "if_statement") return "branch";
    if (node.type !== "expression_statement") return undefined;
    if (first?.type === "call") return ASSERTS.test(dottedName(first)) ? "assertion" : undefined;
    return first?.type === "assignment" && field(first, "left")?.type === "identifier" ? "declaration" : undefined;
  },
  declaredNames,
  textOf: ({ text }) => text,
};

interface Context {
  readonly titles: readonly string[];
  readonly decorators: readonly Node[];
  /** Of the branches that it is defined in. */
  readonly marks: readonly Mark[];
  readonly scopes: readonly { declarations: Map<string, { node: Node }[]>; effects: Node[] }[];
}

class TestFinder {
  readonly tests: WrittenTest[] = [];
  readonly probes: (Wrapper | undefined)[] = [];
  readonly #file: Parsed;
  readonly #paths = new Map<Node, string[]>();
  readonly #names = new Map<Node, Set<string>>();
  readonly #fingerprints = new Map<Node, string>();

  constructor(file: Parsed) {
    this.#file = file;
  }

  /** A class relies on all that it inherits. */
  visit(statements: readonly Node[], outer: Context, superclasses?: Node): void {
    const rest = statements.filter((statement) => !holdsTests(statement));
    const declared = rest.flatMap((node) => declaredNames(node).map((name) => ({ name, node })));
    const scopes = [
      ...outer.scopes,
      {
        declarations: Map.groupBy(declared, ({ name }) => name),
        effects: [...rest.filter(actsUnasked), ...(superclasses ? [superclasses] : [])],
      },
    ];
    for (const statement of statements.filter(holdsTests)) {
      const node = definitionOf(statement);
      const context = {
        titles: [...outer.titles, ...declaredNames(node)],
        decorators: [...outer.decorators, ...decoratorsOf(node)],
        marks: [...outer.marks, ...markOfBranch(node, this.#file)],
        scopes,
      };
      if (isTest(statement)) {
        this.tests.push(this.#describe(node, context));
        this.probes.push(leadingStatement(field(node, "body") as Node, this.#file, (site) => `__rp__(${site})`));
      } else this.visit(innerStatements(node), context, field(node, "superclasses"));
    }
  }

  readonly partOf = (node: Node): SupportPart => ({
    fingerprint: this.#fingerprint(node),
    declares: declaredNames(node),
    mentions: [...this.#namesIn(node)],
    actsUnasked: actsUnasked(node) || node.type === "if_statement",
  });

  readonly #pathsIn = (node: Node): string[] =>
    this.#paths.getOrInsertComputed(node, () =>
      descendants(node).flatMap(({ type, text }) =>
        type === "string_content" && isPathLike(text) && /\.\w+$/.test(text) ? text : [],
      ),
    );

  readonly #namesIn = (node: Node): Set<string> =>
    this.#names.getOrInsertComputed(
      node,
      () =>
        new Set(
          isImport(node) ? [] : descendants(node).flatMap(({ type, text }) => (type === "identifier" ? text : [])),
        ),
    );

  readonly #fingerprint = (node: Node): string =>
    this.#fingerprints.getOrInsertComputed(node, () =>
      node.type === "import_from_statement" ? digest(field(node, "module_name")?.text) : fingerprint(node),
    );

  #describe(node: Node, { titles, decorators, marks, scopes }: Context): WrittenTest {
    const file = this.#file;
    const body = field(node, "body") as Node;
    const lookUp = (name: string): Node[] => declarationsOf(name, scopes);
    const usedBy = (roots: readonly Node[]): Node[] => declarationsUsedBy(roots, lookUp, this.#namesIn);

    const tables = decorators.filter((decorator) => /parametrize$|parameterized/.test(dottedName(decorator)));
    const tableParts = [...tables, ...usedBy(tables)];
    const rowsByTable = tableParts.map((part) => rowsIn(tables.includes(part) ? (argumentsOf(part)[1] ?? part) : part));
    const rows = rowsByTable.flat();
    const isRow = new Set(rows);
    const helpers = usedBy([body, field(node, "parameters") as Node]).filter((each) => !tableParts.includes(each));
    const effects = [
      ...scopes.flatMap((scope) => scope.effects),
      ...decorators.filter((each) => !tables.includes(each)),
    ];
    const setup = [...new Set([...helpers, ...effects, ...usedBy(effects)])].filter(
      (each) => !tableParts.includes(each),
    );
    const used = [body, ...helpers, ...tableParts];
    const markedRows = tableParts.flatMap((part) => marksIn(part, file));
    return {
      name: titles.join(" > "),
      line: file.lines.lineAt(node.start),
      hasBody: true,
      statements: statementsOf(body).map((each) => fingerprint(each)),
      shape: fingerprint(body, ({ type }) => type === "identifier"),
      steps: stepsOf(statementsOf(body), READER),
      rows: rows.map(this.#fingerprint),
      tables: rowsByTable.filter((each) => each.length > 0).length,
      setup: [
        ...setup.map(this.#fingerprint),
        ...tableParts.map((part) =>
          isImport(part) ? this.#fingerprint(part) : fingerprint(part, (inner) => isRow.has(inner)),
        ),
      ],
      effects: effects.map(this.#fingerprint),
      assertions: [body, ...helpers].flatMap((each) => assertionsIn(each, file)),
      mentions: [...new Set(used.flatMap((each) => [...this.#namesIn(each)]))],
      paths: [...new Set(used.flatMap(this.#pathsIn))],
      marks: [
        ...marks,
        ...[body, ...setup.filter((each) => !isImport(each))].flatMap((each) => marksIn(each, file)),
        ...markedRows,
      ],
    };
  }
}

export function tests(file: TextFile): TestFacts {
  const parsed = parse(file);
  const finder = new TestFinder(parsed);
  finder.visit(parsed.root.children, { titles: [], decorators: [], marks: [], scopes: [] });
  return {
    tests: finder.tests,
    prelude: preludeOf(parsed),
    waivers: waiversOf(parsed),
    probes: finder.probes,
    subclasses: parsed.root.children
      .filter((node) => field(definitionOf(node), "superclasses"))
      .map((node) => fingerprint(node, isBlock)),
    parts: parsed.root.children.filter((node) => !isProse(node)).map(finder.partOf),
  };
}
