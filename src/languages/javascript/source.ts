import { Signal } from "../../support/signals.ts";
import type {
  Branch,
  Mutation,
  Range,
  Scope,
  Site,
  SourceFacts,
  SourceOptions,
  TextFile,
  Wrapper,
} from "../language.ts";
import { insertion, MAX_NESTING, tooDeep } from "../text.ts";
import { isDirective, isPresentation, isStub, isSuperCall, nameOf } from "./functions.ts";
import { isLeftAlone, isLogging, keepsItsShape, resourcesIn, runeOf } from "./left-alone.ts";
import { OPERATORS } from "./operators.ts";
import { preludeOf } from "./prelude.ts";
import {
  childrenOf,
  descendants,
  type FunctionNode,
  isFunction,
  type Node,
  type Parsed,
  parse,
  waiversOf,
} from "./syntax.ts";
import { reportOf, watchesAt } from "./watches.ts";

const OPERATOR_LIST = Object.entries(OPERATORS);
const TRAP = "(() => { throw 0; })()";
const LOOP = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;

const TOP_LEVEL = /^(Program|ExportNamedDeclaration|VariableDeclaration)$/;

/** A chain of method calls, one of which is given an object: `z.object({ … }).strict()`. */
function isMadeFromDescription(node: Node): boolean {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return false;
  if (isLeftAlone(node, node) || runeOf(node)) return false;
  return node.arguments.some(({ type }) => type === "ObjectExpression") || isMadeFromDescription(node.callee.object);
}

/** Walks a file once, and notes each place where a fault can be switched on. */
class SiteFinder {
  readonly sites: Site[] = [];
  readonly branches: Branch[] = [];
  readonly loops: Wrapper[] = [];
  readonly #file: Parsed;
  readonly #hasWatches: boolean;
  readonly #ancestors: Node[] = [];
  readonly #expressionSites = new Map<Node, Site>();
  readonly #statementStarts = new Set<number>();
  readonly #switchStarts = new Set<number>();

  constructor(file: Parsed, hasWatches: boolean) {
    this.#file = file;
    this.#hasWatches = hasWatches;
  }

  readonly #textOf = ({ start, end }: Range): string => this.#file.text.slice(start, end);

  visitChildren(parent: Node, scope: Scope): void {
    if (this.#ancestors.push(parent) > MAX_NESTING) {
      throw tooDeep(this.#file.path);
    }
    for (const node of childrenOf(parent)) {
      if (!isLeftAlone(node, parent)) this.visitChildren(node, this.#visit(node, parent, scope));
    }
    this.#ancestors.pop();
  }

  /** Returns the scope of the node's children. */
  #visit(node: Node, parent: Node, scope: Scope): Scope {
    if (isFunction(node)) return this.#function(node, scope);
    if (node.type === "ClassDeclaration" || node.type === "ClassExpression") {
      const name = nameOf(node, this.#ancestors, this.#file.text)?.name;
      return name ? { ...scope, path: [...scope.path, name] } : scope;
    }
    if (isLogging(node)) return { ...scope, quiet: true };

    if (parent.type === "CatchClause" && node === parent.body) this.#handler(node, scope);
    if (/^(IfStatement|ConditionalExpression)$/.test(parent.type) && "test" in parent && parent.test === node)
      this.#branch(node, scope);
    if (node.type === "ExpressionStatement") this.#statement(node);
    else if (node.type === "VariableDeclarator" && node.init) this.#declared(node.init, scope);
    else if (node.type === "ThrowStatement") this.#throw(node.argument);
    else if (node.type === "BlockStatement") this.#block(node, node.body, parent, scope);
    else if (node.type === "SwitchCase") this.#block(node, node.consequent, parent, scope);
    else if (LOOP.test(node.type)) this.#fuelLoop((node as Node & { body: Node }).body);
    else if (!keepsItsShape(node, parent)) this.#expression(node, parent, scope);
    return scope;
  }

  #signal({ start, end }: Range, open: string, close: string): void {
    this.sites.push({ start, end, open: () => open, close, mutations: [] });
  }

  /** Throwing a caught error again is no decision of the source's. */
  #throw(error: Node): void {
    const caught = this.#ancestors.findLast((node) => node.type === "CatchClause")?.param;
    if (!caught || this.#textOf(caught).split(":")[0] !== this.#textOf(error))
      this.#signal(error, `(__rp(${Signal.thrown}), `, ")");
  }

  #branch(node: Node, { within }: Scope): void {
    for (const outcome of [false, true]) {
      const report = reportOf(node, outcome);
      const open = (site: number): string => (this.#statementStarts.has(node.start) ? "0, " : "") + report.open(site);
      this.branches.push({ ...report, open, outcome, within });
    }
  }

  #fuelLoop(body: Node): void {
    const hasOwnSite = body.type === "BlockStatement" && body.body.length > 0 && !isLogging(body);
    const fuel = { start: body.start, end: body.end, open: () => `{ __rp(${Signal.tick}); `, close: " }" };
    this.loops.push(fuel);
    if (!hasOwnSite) this.sites.push({ ...fuel, mutations: [] });
  }

  /** A test that an error is swallowed fails only if it no longer is. */
  #handler(body: Node, { within }: Scope): void {
    const [at, rethrow] = [body.start + 1, 'throw new Error("not caught");'];
    const mutation = { operator: "rethrow", start: at, end: at, replacement: rethrow, within, quiet: true };
    this.sites.push({
      ...insertion(at, (site) => `if (__rp(${site})) { ${rethrow} }`),
      mutations: [mutation],
    });
  }

  /** What a library makes of a description, such as a schema, has no body to empty. A blank of its type takes its place. */
  #declared(value: Node, { within }: Scope): void {
    const isTopLevel = this.#ancestors.every(({ type }) => TOP_LEVEL.test(type));
    if (!isTopLevel || !isMadeFromDescription(value)) return;
    const { start, end } = value;
    const blank = 'typeof made === "function" ? () => {} : {}';
    const replacement = `((made) => (${blank}))(${this.#textOf(value)})`;
    const mutations = [{ operator: "blank", start, end, replacement, within, quiet: true }];
    this.sites.push({
      start,
      end,
      open: (site) => `((made) => (__rp(${site}) ? (${blank}) : made))(`,
      close: ")",
      mutations,
    });
  }

  #function(node: FunctionNode, outer: Scope): Scope {
    const named = nameOf(node, this.#ancestors, this.#file.text);
    const path = named ? [...outer.path, named.name] : outer.path;
    const audited = named !== undefined && !isStub(node) && !isPresentation(named.name);
    const within = named
      ? {
          name: path.join("."),
          line: this.#file.lines.lineAt(named.at.start),
          body: { start: node.body?.start ?? 0, end: node.end },
          audited,
        }
      : outer.within;
    const scope = { ...outer, path, within };
    const { body } = node;
    if (!body || (isStub(node) && (body.type !== "BlockStatement" || body.body.at(-1)?.type !== "ThrowStatement"))) {
      return scope;
    }

    const emptied = { operator: "block", within, empties: Boolean(named), quiet: outer.quiet || isLogging(body) };
    const { start, end } = body;
    if (body.type !== "BlockStatement") {
      const mutations = [{ ...emptied, start, end, replacement: "undefined", trap: TRAP }];
      this.sites.push({ start, end, open: (site) => `__rp(${site}) ? void 0 : (`, close: ")", mutations });
      return scope;
    }
    const kept = body.body.findLast(isSuperCall) ?? body.body.findLast(isDirective);
    const at = kept?.end ?? start + 1;
    const rest = { start: at, end };
    // A constructor that calls super inside a branch cannot return before it.
    const needsRest =
      this.#textOf(rest).includes("super(") &&
      descendants(body, (inner) => !isFunction(inner)).some((inner) => inner.start >= at && isSuperCall(inner));
    if (!needsRest) {
      const mutations = [
        {
          ...emptied,
          start,
          end,
          replacement: kept ? `${this.#textOf({ start, end: at })} }` : "{}",
          trap: "{ throw 0; }",
        },
      ];
      this.sites.push({ start: at, end: at, open: (site) => `;if (__rp(${site})) return;`, close: "", mutations });
    }
    return scope;
  }

  #block(node: Node, statements: readonly Node[], parent: Node, { within, quiet }: Scope): void {
    const [first, last] = [statements[0], statements.at(-1)];
    if (!first || !last || isFunction(parent)) return;
    const range = { start: first.start, end: last.end };
    const isCase = node.type === "SwitchCase";
    // One case's declarations are in scope in the next, and a block of its own is emptied by itself.
    const cannotWrap = statements.some(({ type }) => /Declaration$/.test(type)) || first.type === "BlockStatement";
    if (isCase && cannotWrap) return;
    const emptied = isCase ? { ...range, replacement: "" } : { start: node.start, end: node.end, replacement: "{}" };
    const mutations = [{ operator: "block", ...emptied, trap: "{ throw 0; }", within, quiet }];
    this.sites.push({ ...range, open: (site) => `if (!__rp(${site})) { `, close: " }", mutations });
  }

  #expression(node: Node, parent: Node, { within, quiet }: Scope): void {
    const place = { node, parent, textOf: this.#textOf };
    const watchOf = this.#hasWatches ? watchesAt(place, this.#ancestors) : undefined;
    for (const [operator, mutate] of OPERATOR_LIST) {
      for (const text of mutate(place)) {
        const host = this.#hostOf(node);
        if (!host) return;
        const { start, end } = host;
        const replacement = this.#textOf({ start, end: node.start }) + text + this.#textOf({ start: node.end, end });
        const lead = this.#statementStarts.has(start) ? "0, " : "";
        const texts = { replacement, spelled: `${lead}(${replacement})`, trap: lead + TRAP };
        const { mutations } = this.#expressionSites.getOrInsertComputed(host, () => this.#switchAround(host));
        const watch = watchOf?.(operator, text);
        mutations.push({ operator, start, end, ...texts, within, watch, quiet: quiet || operator === "number" });
      }
    }
  }

  /** Brackets inside `a?.b.c` would end the short circuit, so a link of a chain is switched with the whole chain. */
  #hostOf(node: Node): Node | undefined {
    let host = node;
    for (let i = this.#ancestors.length - 1; i > 0; i--) {
      const outer = this.#ancestors[i] as Node;
      if (outer.type === "ChainExpression") {
        const user = this.#ancestors[i - 1] as Node;
        const needsReference = user.type === "ParenthesizedExpression" && "callee" in (this.#ancestors[i - 2] ?? {});
        return needsReference || (user.type === "UnaryExpression" && user.operator === "delete") ? undefined : outer;
      }
      const isLink =
        (outer.type === "MemberExpression" && outer.object === host) ||
        (outer.type === "CallExpression" && outer.callee === host) ||
        outer.type === "TSNonNullExpression";
      if (!isLink) break;
      host = outer;
    }
    return node;
  }

  /** A statement that came to start with a bracket would join a line before it that has no semicolon. */
  #statement({ start, end }: Node): void {
    this.#statementStarts.add(start);
    this.sites.push({ start, end, open: () => (this.#switchStarts.has(start) ? "0, " : ""), close: "", mutations: [] });
  }

  #switchAround({ start, end }: Node): Site {
    const mutations: Mutation[] = [];
    const open = (site: number): string => {
      const choices = mutations.map(({ replacement }, i) =>
        i + 1 < mutations.length ? `__rp(${site}) === ${i + 1} ? (${replacement}) : ` : `(${replacement})`,
      );
      return `(__rp(${site}) ? ${choices.join("")} : `;
    };
    this.#switchStarts.add(start);
    const site = { start, end, open, close: ")", mutations };
    this.sites.push(site);
    return site;
  }
}

export function source(file: TextFile, { hasWatches = false }: SourceOptions = {}): SourceFacts {
  const parsed = parse(file);
  const finder = new SiteFinder(parsed, hasWatches);
  for (const { program } of parsed.scripts)
    finder.visitChildren(program, { path: [], within: undefined, quiet: false });
  return {
    sites: finder.sites,
    resources: resourcesIn(parsed),
    prelude: preludeOf(parsed),
    waivers: waiversOf(parsed),
    branches: finder.branches,
    loops: finder.loops,
  };
}
