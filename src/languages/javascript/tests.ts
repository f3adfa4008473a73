import { once } from "../../support/collections.ts";
import { declarationsOf, declarationsUsedBy } from "../dependencies.ts";
import type { Assertion, Mark, SupportPart, TestFacts, TextFile, Wrapper, WrittenTest } from "../language.ts";
import { type Reader, stepsOf } from "../steps.ts";
import { insertion, isPathLike } from "../text.ts";
import { AssertionFinder, importedBy } from "./assertions.ts";
import { isDirective } from "./functions.ts";
import { markOfBranch, markOfPending, marksInBody, marksOfAlias, marksOfCall, reassignedIn } from "./marks.ts";
import { preludeOf } from "./prelude.ts";
import {
  chainOf,
  childrenOf,
  declaredNames,
  descendants,
  type FunctionNode,
  fingerprint,
  isFunction,
  isTypeOnly,
  type Node,
  type NodeOf,
  type Parsed,
  parse,
  unwrap,
  waiversOf,
} from "./syntax.ts";

type Call = NodeOf<"CallExpression">;

const SUITE = /^[fx]?(describe|suite|context)$/;
const TEST = /^[fx]?(it|test|specify)$/;
/** `test.extend()` and conditional aliases get names such as `dbTest` and `itOnLinux`. */
const TEST_ALIAS = /^(it|test)[A-Z_]|[a-z](Test|It)$/;
const SUITE_ALIAS = /^describe[A-Z_]|[a-z]Describe$/;
const RUNNER_MODULE = /^(vitest|vite-plus\/test|@jest\/globals|node:test|bun:test|mocha)$/;
const MODIFIER = /^(only|skip|todo|fails|failing|concurrent|sequential|serial|shuffle|each|for|\w+If|if|prop)$/;

/** What stands around a test. */
interface Context {
  readonly titles: readonly string[];
  readonly marks: readonly Mark[];
  readonly wrapper?: string | undefined;
  /** The expressions that it is repeated over. */
  readonly tables: readonly Node[];
  /** The calls of the helper that it is defined in. Each makes some of its runs. */
  readonly calls: readonly Node[];
  readonly scopes: readonly Scope[];
}

interface Scope {
  readonly declarations: Map<string, { node: Node }[]>;
  /** Hooks, mocks and whatever else runs for its effect. */
  readonly effects: readonly Node[];
  /** For each statement that declares a function with tests in it, the statements that call that function. */
  readonly callers: ReadonlyMap<Node, readonly Node[]>;
}

function kindOf(call: Call): "suite" | "test" | undefined {
  const callee = unwrap(call.callee);
  const [root = "", ...rest] = chainOf(callee.type === "ConditionalExpression" ? callee.consequent : callee);
  if (/^(each|for|\w+If|if|prop)$/.test(rest.at(-1) ?? "") && callee.type === "MemberExpression") return undefined;
  const name =
    TEST.test(root) && rest[0] && (SUITE.test(rest[0]) || TEST.test(rest[0])) ? (rest.shift() as string) : root;
  if (call.arguments.length === 0 || !rest.every((modifier) => MODIFIER.test(modifier))) return undefined;
  const hasBody = call.arguments.some(isFunction);
  if (SUITE.test(name) || (SUITE_ALIAS.test(name) && hasBody)) return "suite";
  return TEST.test(name) || (TEST_ALIAS.test(name) && hasBody && call.arguments.length > 1) ? "test" : undefined;
}

/** The rows of a table that is written out; otherwise the expression is one row. */
function rowsIn(node: Node): Node[] {
  const [table] = descendants(node, (inner) => !isFunction(inner)).filter(({ type }) =>
    /^(Array|Object)Expression$/.test(type),
  );
  return table ? childrenOf(table) : [];
}

/** With its site on, the body is left out. */
function probeOf({ body }: FunctionNode): Wrapper | undefined {
  if (!body) return undefined;
  if (body.type !== "BlockStatement")
    return { start: body.start, end: body.end, open: (site) => `__rp(${site}) ? void 0 : (`, close: ")" };
  return insertion(body.body.findLast(isDirective)?.end ?? body.start + 1, (site) => `;if (__rp(${site})) return;`);
}

const isBlock = (node: Node): node is NodeOf<"BlockStatement"> => node.type === "BlockStatement";
const expressionOf = (node: Node): Node => (node.type === "ExpressionStatement" ? node.expression : node);

class TestFinder {
  readonly tests: WrittenTest[] = [];
  readonly probes: (Wrapper | undefined)[] = [];
  readonly #file: Parsed;
  readonly #finder: AssertionFinder;
  readonly #definesTests = new Map<Node, boolean>();
  readonly #names = new Map<Node, Set<string>>();
  readonly #paths = new Map<Node, string[]>();
  readonly #fingerprints = new Map<Node, string>();
  readonly #assertions = new Map<Node, Assertion[]>();
  readonly #reassigned = once(() => reassignedIn(this.#file));

  constructor(file: Parsed) {
    this.#file = file;
    this.#finder = new AssertionFinder(file);
  }

  visit(node: Node, context: Context): void {
    if (!this.#hasTests(node)) return;
    const kind = node.type === "CallExpression" ? kindOf(node) : undefined;
    const [callee = ""] = node.type === "CallExpression" ? chainOf(node.callee) : [];
    const aliases = declarationsOf(callee, context.scopes);
    const isWrapper = aliases.some(importedBy) && !TEST.test(callee) && !SUITE.test(callee);
    const marks = aliases.flatMap((each) => marksOfAlias(each, this.#file, () => this.#reassigned().has(callee)));
    let inner: Context = {
      ...context,
      marks: [...context.marks, ...marks],
      wrapper: isWrapper ? callee : context.wrapper,
    };
    if (node.type === "CallExpression" && kind) {
      inner = this.#enter(node, inner);
      if (kind === "test") {
        const fn = node.arguments.findLast(isFunction);
        this.tests.push(this.#describe(node, inner));
        this.probes.push(fn && probeOf(fn));
        return;
      }
    } else if (node.type === "Program" || node.type === "BlockStatement") {
      inner = { ...context, scopes: [...context.scopes, this.#scopeOf(node.body)] };
    } else if (node.type === "IfStatement") {
      inner = { ...context, marks: [...context.marks, markOfBranch(node, this.#file)] };
    } else {
      const table = loopedOver(node);
      if (table) inner = { ...inner, tables: [...context.tables, table] };
    }
    const calls = context.scopes.at(-1)?.callers.get(node);
    if (calls) inner = { ...inner, calls: [...inner.calls, ...calls] };
    for (const child of childrenOf(node)) this.visit(child, inner);
  }

  partsOf(statements: readonly Node[]): SupportPart[] {
    return statements
      .filter((node) => !isTypeOnly(node) && !isDirective(node))
      .map((node) => ({
        fingerprint: this.#fingerprint(node),
        declares: declaredNames(node),
        mentions: [...this.#namesIn(node)],
        actsUnasked:
          declaredNames(node).length === 0 &&
          !this.#hasTests(node) &&
          !/^(module\.)?exports?\b/.test(this.#reader.textOf(node)),
      }));
  }

  #hasTests(node: Node): boolean {
    const find = (): boolean =>
      (node.type === "CallExpression" && Boolean(kindOf(node))) ||
      childrenOf(node).some((child) => this.#hasTests(child));
    return this.#definesTests.getOrInsertComputed(node, find);
  }

  #scopeOf(statements: readonly Node[]): Scope {
    const isRunnerImport = (node: Node): boolean => RUNNER_MODULE.test(importedBy(node) ?? "");
    const rest = statements.filter(
      (node) => !this.#hasTests(node) && !isTypeOnly(node) && !isDirective(node) && !isRunnerImport(node),
    );
    const bare = rest.filter((node) => declaredNames(node).length === 0);
    const helpers = statements.filter((node) => this.#hasTests(node) && declaredNames(node).length > 0);
    const callers = new Map(
      helpers.map((helper) => [
        helper,
        bare.filter((node) => declaredNames(helper).some((name) => this.#namesIn(node).has(name))),
      ]),
    );
    const calls = new Set([...callers.values()].flat());
    const declared = rest.flatMap((node) => declaredNames(node).map((name) => ({ name, node })));
    return {
      declarations: Map.groupBy(declared, ({ name }) => name),
      effects: bare.filter((node) => !calls.has(node)),
      callers,
    };
  }

  #enter(call: Call, context: Context): Context {
    const title = unwrap(call.arguments[0] as Node);
    const isPlain = title.type === "TemplateLiteral" && title.expressions.length === 0;
    const text = title.type === "Literal" ? String(title.value) : isPlain ? title.quasis[0]?.value.cooked : undefined;
    const callee = unwrap(call.callee);
    const isTable = /^(each|for)$/.test(chainOf(callee).at(-1) ?? "");
    const tables = !isTable ? [] : callee.type === "CallExpression" ? callee.arguments : childrenOf(callee).slice(-1);
    return {
      ...context,
      titles: [
        ...context.titles,
        text ?? (isFunction(title) ? (title.id?.name ?? "<anonymous>") : this.#file.text.slice(title.start, title.end)),
      ],
      marks: [...context.marks, ...marksOfCall(call, this.#file)],
      tables: [...context.tables, ...tables],
    };
  }

  readonly #namesIn = (node: Node): Set<string> =>
    this.#names.getOrInsertComputed(node, () => {
      const named = importedBy(node) === undefined ? descendants(node) : [];
      return new Set(
        named.flatMap((inner) => (inner.type === "Identifier" || inner.type === "JSXIdentifier" ? inner.name : [])),
      );
    });

  readonly #pathsIn = (node: Node): string[] =>
    this.#paths.getOrInsertComputed(node, () =>
      (importedBy(node) === undefined ? descendants(node) : [])
        .flatMap((inner) => (inner.type === "Literal" && typeof inner.value === "string" ? inner.value : []))
        .filter((text) => isPathLike(text) && /\.\w+$/.test(text)),
    );

  readonly #fingerprint = (node: Node): string =>
    this.#fingerprints.getOrInsertComputed(
      node,
      () => importedBy(node)?.replace(/(\/index)?(\.[cm]?[jt]sx?)?$/, "") ?? fingerprint(node),
    );

  readonly #assertionsIn = (node: Node): Assertion[] =>
    this.#assertions.getOrInsertComputed(node, () => this.#finder.assertionsIn(node));

  readonly #reader: Reader<Node> = {
    fingerprint: (node) => fingerprint(expressionOf(node), isBlock),
    blocksIn: (node) =>
      descendants(node, (inner) => !isBlock(inner)).flatMap((inner) => (isBlock(inner) ? [inner.body] : [])),
    kindOf: (node) => {
      if (node.type === "VariableDeclaration") return "declaration";
      if (node.type === "IfStatement") return isBlock(node.consequent) && !node.alternate ? "branch" : undefined;
      const expression = expressionOf(node);
      const whole = fingerprint(expression.type === "AwaitExpression" ? expression.argument : expression);
      return this.#assertionsIn(node)[0]?.fingerprint === whole ? "assertion" : undefined;
    },
    declaredNames,
    textOf: ({ start, end }) => this.#file.text.slice(start, end),
  };

  /** A call counts as a row, and so does each entry of a table that it is given. */
  readonly #rowsOfCall = (node: Node): string[] => {
    if (importedBy(node) !== undefined) return [this.#fingerprint(node)];
    const rows = new Set(rowsIn(node));
    return [fingerprint(node, (inner) => rows.has(inner)), ...[...rows].map(this.#fingerprint)];
  };

  #describe(call: Call, { titles, marks, wrapper, tables, calls, scopes }: Context): WrittenTest {
    const { lines } = this.#file;
    const fn = call.arguments.findLast(isFunction);
    const body = fn?.body
      ? [fn.body]
      : call.arguments.slice(1).filter(({ type }) => !/^(Literal|ObjectExpression)$/.test(type));
    const statements = body.flatMap((node): Node[] => (node.type === "BlockStatement" ? node.body : [node]));
    const effects = scopes.flatMap((scope) => scope.effects);
    const lookUp = (name: string): Node[] => declarationsOf(name, scopes);
    const usedBy = (roots: readonly Node[]): Node[] => declarationsUsedBy(roots, lookUp, this.#namesIn);

    const tableParts = [...tables, ...usedBy(tables)];
    const callParts = [...calls, ...usedBy(calls)];
    const rows = tableParts.flatMap(rowsIn);
    const isRow = new Set(rows);
    const helpers = usedBy(body).filter((node) => !tableParts.includes(node));
    const used = [...body, ...helpers, ...tableParts, ...callParts];
    const hooks = effects.flatMap((node) =>
      node.type === "ExpressionStatement" && node.expression.type === "CallExpression"
        ? node.expression.arguments.filter(isFunction)
        : [],
    );
    const promise = statements.find(
      (node) => node.type === "ExpressionStatement" && chainOf(node.expression).join() === "expect,assertions",
    );
    const [promised] = promise ? descendants(promise).filter((node) => node.type === "Literal") : [];
    const isPending = body.length === 0 && !marks.some(({ kind }) => kind === "skip");
    return {
      name: titles.join(" > "),
      line: lines.lineAt(call.start),
      hasBody: Boolean(fn),
      wrapper,
      statements: statements.map(expressionOf).map(this.#fingerprint),
      shape: String(statements.map((node) => fingerprint(node, ({ type }) => type === "Identifier"))),
      steps: stepsOf(statements, this.#reader),
      rows: [...rows.map(this.#fingerprint), ...callParts.flatMap(this.#rowsOfCall)],
      tables: calls.length > 0 ? 0 : tableParts.filter((part) => rowsIn(part).length > 0).length,
      setup: [
        ...[...new Set([...helpers, ...effects, ...usedBy(effects)])]
          .filter((node) => !tableParts.includes(node))
          .map(this.#fingerprint),
        ...tableParts.map((node) =>
          importedBy(node) !== undefined ? this.#fingerprint(node) : fingerprint(node, (inner) => isRow.has(inner)),
        ),
      ],
      effects: effects.map(this.#fingerprint),
      assertions: [...body, ...helpers].flatMap(this.#assertionsIn),
      mentions: [...new Set(used.flatMap((node) => [...this.#namesIn(node)]))],
      paths: [...new Set(used.flatMap(this.#pathsIn))],
      marks: [
        ...marks,
        ...[...(fn ? [fn] : []), ...hooks].flatMap((each) => marksInBody(each, this.#file)),
        ...(isPending ? [markOfPending(call, this.#file)] : []),
      ],
      ...(promise &&
        promised && {
          promised: {
            count: Number(promised.value),
            statement: this.#fingerprint((promise as NodeOf<"ExpressionStatement">).expression),
          },
        }),
    };
  }
}

function loopedOver(node: Node): Node | undefined {
  if (node.type === "ForOfStatement" || node.type === "ForInStatement") return node.right;
  if (node.type === "ForStatement") return node.test ?? undefined;
  const isIteration = node.type === "CallExpression" && /^(forEach|map)$/.test(chainOf(node.callee).at(-1) ?? "");
  return isIteration ? node.callee : undefined;
}

export function tests(file: TextFile): TestFacts {
  const parsed = parse(file);
  const finder = new TestFinder(parsed);
  for (const { program } of parsed.scripts)
    finder.visit(program, { titles: [], marks: [], tables: [], calls: [], scopes: [] });
  return {
    tests: finder.tests,
    prelude: preludeOf(parsed),
    waivers: waiversOf(parsed),
    probes: finder.probes,
    parts: finder.partsOf(parsed.scripts.flatMap(({ program }) => program.body)),
  };
}
