import { Signal } from "../../support/signals.ts";
import type { Branch, Mutation, Scope, Site, SourceFacts, SourceOptions, TextFile, Wrapper } from "../language.ts";
import { type ResourceReader, resourceRanges } from "../resources.ts";
import { isCondition, mutateStatement, OPERATORS } from "./operators.ts";
import { parseSource } from "./parse.ts";
import { indentOf, leadingStatement, preludeOf } from "./prelude.ts";
import {
  decoratorsOf,
  descendants,
  dottedName,
  field,
  isImport,
  isProse,
  type Node,
  type Parsed,
  waiversOf,
} from "./syntax.ts";
import { reportOf, watchesAt } from "./watches.ts";

const TRAP = "raise SystemError";
const OPERATOR_LIST = Object.entries(OPERATORS);
const LOGGING = /(^|\.)_*(log|logger|logging)\.(debug|info|warn|warning|error|exception|critical|log|getLogger)$/i;
const TYPING_CALL = /^(typing\.|t\.)?(TypeVar|TypeVarTuple|ParamSpec|NewType|TypedDict|NamedTuple)$/;
const NOT_AN_EXPRESSION =
  /^(type|decorator|case_pattern|as_pattern_target|(delete|global|nonlocal|type_alias|print|exec)_statement)$/;
/** These functions are compiled from their source or bytecode, by compilers that do not know the probe. */
const COMPILED = /(^|\.)(n?jit|jit\.script|(gu)?vectorize|cfunc)$/;

function isLogging(node: Node): boolean {
  if (node.type === "block" || node.type === "expression_statement")
    return node.children.every((child) => isProse(child) || isLogging(child));
  return node.type === "call" && LOGGING.test(dottedName(node));
}

function isLeftAlone(node: Node): boolean {
  const { type, parent } = node;
  if (NOT_AN_EXPRESSION.test(type) || isImport(node) || isProse(node) || node.field === "superclasses") return true;
  if (node.field === "left" && /^(for_|assignment|augmented)/.test(parent?.type ?? "")) return true;
  if (type === "assignment")
    return (
      /^__(all|slots|version|match_args)__$/.test(field(node, "left")?.text ?? "") ||
      /TypeAlias$/.test(field(node, "type")?.text ?? "")
    );
  if (type === "call") return TYPING_CALL.test(dottedName(node));
  if (type === "subscript")
    return /^(typing\.|t\.)?(Literal|Union|Optional|Callable|Annotated|Tuple|List|Dict)$/.test(
      dottedName(field(node, "value")),
    );
  if (type === "function_definition")
    return decoratorsOf(node).some((decorator) => COMPILED.test(dottedName(decorator)));
  if (parent?.type === "argument_list" && parent.children[0] === node)
    return /(^|\.)cast$/.test(dottedName(parent.parent));
  const isOfIf = node.field === "condition" || node.field === "consequence";
  const condition = isOfIf ? (field(parent, "condition")?.text ?? "") : "";
  return /(^|\.)TYPE_CHECKING$/.test(condition) || (node.field === "condition" && condition.startsWith("__name__"));
}

function isBranchCondition(node: Node): boolean {
  return isCondition(node) && !/^(while_statement|if_clause)$/.test(node.parent?.type ?? "");
}

const RESOURCE_READER: ResourceReader<Node> = {
  isString: ({ type }) => type === "string",
  isEnvironment: ({ type, field: role, text }) =>
    /^(attribute|identifier)$/.test(type) && role !== "attribute" && /^(os\.)?(environ|getenv)$/.test(text),
  outerOf: ({ parent, field: role }) =>
    (/^(object|function|value)$/.test(role ?? "") && /^(attribute|call|subscript)$/.test(parent?.type ?? "")) ||
    /^((boolean|comparison|not|binary)_operator|parenthesized_expression)$/.test(parent?.type ?? "")
      ? parent
      : undefined,
};

/** Whether there is nothing to take away: only a docstring, `pass`, `...`, a bare return or a lone raise. */
function isStub(body: Node): boolean {
  const [first, ...rest] = body.children.filter(
    (statement) => !isProse(statement) && statement.type !== "pass_statement",
  );
  return (
    !first ||
    (rest.length === 0 && (first.type === "raise_statement" || /^return( None| NotImplemented)?$/.test(first.text)))
  );
}

/** Walks a file once, and notes each place where a fault can be switched on. */
class SiteFinder {
  readonly sites: Site[] = [];
  readonly branches: Branch[] = [];
  readonly loops: Wrapper[] = [];
  readonly #file: Parsed;
  readonly #hasWatches: boolean;

  constructor(file: Parsed, hasWatches: boolean) {
    this.#file = file;
    this.#hasWatches = hasWatches;
  }

  visit(node: Node, outer: Scope): void {
    if (isLeftAlone(node)) return;
    let scope = outer;
    if (isBranchCondition(node)) this.#branch(node, outer);
    if (node.type === "class_definition") scope = { ...outer, path: [...outer.path, field(node, "name")?.text ?? ""] };
    else if (node.type === "function_definition") scope = this.#function(node, outer);
    else if (node.type === "call" && isLogging(node)) scope = { ...outer, quiet: true };
    else if (node.type === "block") this.#block(node, scope);
    // A bare `raise` is no decision of the source's.
    else if (node.type === "raise_statement" && node.children.length > 0)
      this.#add({ ...node, open: () => `__rp__(${Signal.thrown}); `, close: "" });
    else if (node.type.endsWith("_statement")) this.#statement(node, scope);
    else this.#expression(node, scope);
    // What stands inside a formatted string has its own rules for quotes and line breaks.
    if (!node.type.endsWith("string")) for (const child of node.children) this.visit(child, scope);
  }

  #add(wrapper: Wrapper | undefined, mutations: Mutation[] = []): void {
    if (wrapper)
      this.sites.push({ start: wrapper.start, end: wrapper.end, open: wrapper.open, close: wrapper.close, mutations });
  }

  #branch(node: Node, { within }: Scope): void {
    for (const outcome of [false, true]) this.branches.push({ ...reportOf(node, outcome), outcome, within });
  }

  #function(node: Node, outer: Scope): Scope {
    const name = field(node, "name")?.text ?? "";
    const body = field(node, "body") as Node;
    const path = [...outer.path, name];
    const audited = !isStub(body) && !/^__(repr|str)__$/.test(name);
    const within = {
      name: path.join("."),
      line: this.#file.lines.lineAt(node.start),
      body: { start: body.start, end: body.end },
      audited,
    };
    const [first, last] = [body.children.find((statement) => !isProse(statement)), body.children.at(-1)];
    if (first && last && (!isStub(body) || last.type === "raise_statement")) {
      const yields = descendants(body, ({ type }) => !/^(function_definition|lambda)$/.test(type)).some(
        ({ type }) => type === "yield",
      );
      const emptied = {
        operator: "block",
        start: first.start,
        end: last.end,
        replacement: yields ? "return; yield" : "return",
        trap: TRAP,
      };
      const quiet = outer.quiet || isLogging(body) || isStub(body);
      this.#add(
        leadingStatement(body, this.#file, (site) => `if __rp__(${site}): return`),
        [{ ...emptied, within, empties: true, quiet }],
      );
    }
    return { ...outer, path, within };
  }

  #block(block: Node, { within, quiet }: Scope): void {
    const { parent, children } = block;
    if (parent?.type === "while_statement") return;
    if (parent?.type === "for_statement" && block.field === "body") {
      // `continue` at the top empties the body, and burns fuel where the iterator has no end.
      const emptied = {
        operator: "block",
        start: block.start,
        end: children.at(-1)?.end ?? block.end,
        replacement: "pass",
        trap: TRAP,
      };
      const wrapper = leadingStatement(block, this.#file, (site) => `if __rp__(${site}): continue`);
      this.#add(wrapper, [{ ...emptied, within, quiet: quiet || isLogging(block) || isStub(block) }]);
    } else if (parent?.type === "except_clause") {
      // A test that an error is swallowed fails only if it no longer is.
      const wrapper = leadingStatement(block, this.#file, (site) => `if __rp__(${site}): raise`);
      const end = children.at(-1)?.end ?? block.end;
      this.#add(wrapper, [{ operator: "rethrow", start: block.start, end, replacement: "raise", within, quiet: true }]);
    } else if (parent?.type === "case_clause" && !field(parent, "guard")) {
      // A guard goes after the comma of `case a, b,:`.
      const parts = [...parent.children, ...parent.tokens].filter(({ type }) => /^(case_pattern|,)$/.test(type));
      const end = Math.max(...parts.map((part) => part.end));
      const never = { operator: "condition", start: end, end, replacement: " if False", within, quiet };
      this.#add({ start: end, end, open: (site) => ` if not __rp__(${site})`, close: "" }, [never]);
    }
  }

  #statement(node: Node, { within, quiet }: Scope): void {
    if (node.type === "while_statement") {
      const { start, end } = field(node, "condition") as Node;
      const fuel = { start, end, open: () => `(__rp__(${Signal.tick}) or (`, close: "))" };
      this.loops.push(fuel);
      this.#add(fuel);
    }
    const indent = indentOf(node, this.#file);
    const { start, end } = node;
    // At the top level the prelude may share this line, and a statement after a semicolon would join the last branch.
    if (!indent || /^[ \t]*;/.test(this.#file.text.slice(end, end + 80))) return;
    const mutations = mutateStatement(node).map(([operator, replacement]) => ({
      operator,
      start,
      end,
      replacement,
      trap: TRAP,
      within,
      quiet,
    }));
    const branches = (site: number): string[] =>
      mutations.map(
        ({ replacement }, i) => `${i > 0 ? "elif" : "if"} __rp__(${site}) == ${i + 1}: ${replacement}\n${indent}`,
      );
    if (mutations.length > 0)
      this.#add({ start, end, open: (site) => `${branches(site).join("")}else: `, close: "" }, mutations);
  }

  #expression(node: Node, { within, quiet }: Scope): void {
    const { start, end } = node;
    const mutations: Mutation[] = [];
    const watchOf = this.#hasWatches ? watchesAt(node) : undefined;
    for (const [operator, mutate] of OPERATOR_LIST) {
      for (const replacement of mutate(node))
        mutations.push({
          operator,
          start,
          end,
          replacement,
          spelled: `(${replacement})`,
          trap: "(1 // 0)",
          watch: watchOf?.(operator, replacement),
          within,
          quiet,
        });
    }
    const open = (site: number): string => {
      const choices = mutations.map(({ spelled }, i) =>
        i + 1 < mutations.length ? `${spelled} if __rp__(${site}) == ${i + 1} else ` : spelled,
      );
      return `((${choices.join("")}) if __rp__(${site}) else (`;
    };
    if (mutations.length > 0) this.#add({ start, end, open, close: "))" }, mutations);
  }
}

export function source(file: TextFile, { hasWatches = false }: SourceOptions = {}): SourceFacts {
  const parsed = parseSource(file);
  const finder = new SiteFinder(parsed, hasWatches);
  finder.visit(parsed.root, { path: [], within: undefined, quiet: false });
  return {
    sites: finder.sites,
    resources: resourceRanges(parsed.text, descendants(parsed.root), RESOURCE_READER),
    prelude: preludeOf(parsed),
    waivers: waiversOf(parsed),
    branches: finder.branches,
    loops: finder.loops,
  };
}
