import type { Mark } from "../language.ts";
import { excerpt } from "../text.ts";
import {
  chainOf,
  childrenOf,
  descendants,
  type FunctionNode,
  isFunction,
  keyName,
  type Node,
  type NodeOf,
  type Parsed,
  unwrap,
} from "./syntax.ts";

const SKIPS = /^(skip|todo|fails|failing|expectFailure|x(it|test|describe|context|specify))$/;
const FOCUSES = /^(only|f(it|describe))$/;

function mark(kind: Mark["kind"], node: Node, file: Parsed, end = node.end): Mark {
  return { kind, line: file.lines.lineAt(node.start), text: excerpt(file.text.slice(node.start, end)) };
}

/** True or false where the text alone settles it. */
function truthOf(node: Node | undefined): boolean | undefined {
  const inner = node && unwrap(node);
  if (inner?.type === "Literal") return Boolean(inner.value);
  if (inner?.type === "TemplateLiteral") return true;
  if (inner?.type !== "UnaryExpression" || inner.operator !== "!") return undefined;
  const operand = truthOf(inner.argument);
  return operand === undefined ? undefined : !operand;
}

function skipWhen(truth: boolean | undefined, node: Node, file: Parsed): Mark[] {
  return truth === false ? [] : [mark(truth ? "skip" : "conditional-skip", node, file)];
}

function marksOfCallee(node: Node, file: Parsed): Mark[] {
  const callee = unwrap(node);
  if (callee.type === "ConditionalExpression") return [mark("conditional-skip", callee, file)];
  const name = chainOf(callee).at(-1) ?? "";
  if (callee.type === "TaggedTemplateExpression") return marksOfCallee(callee.tag, file);
  if (callee.type === "CallExpression") {
    const truth = truthOf(callee.arguments[0]);
    if (/^(skipIf|todoIf|failingIf)$/.test(name)) return skipWhen(truth, callee, file);
    if (/^(runIf|if)$/.test(name)) return skipWhen(truth === undefined ? undefined : !truth, callee, file);
    return marksOfCallee(callee.callee, file);
  }
  const own = SKIPS.test(name) ? [mark("skip", callee, file)] : FOCUSES.test(name) ? [mark("only", callee, file)] : [];
  return callee.type === "MemberExpression" ? [...marksOfCallee(callee.object, file), ...own] : own;
}

/** The mark of a callee that the file declares, as in `const maybe = ready ? describe : describe.skip`. */
export function marksOfAlias(declaration: Node, file: Parsed, isReassigned: () => boolean): Mark[] {
  const nodes = descendants(declaration);
  const isSkip = (node: Node): boolean =>
    /^((it|test|describe|suite)\.(skip(If)?|runIf)|x(it|test|describe))$/.test(chainOf(node).join("."));
  if (!nodes.some(isSkip)) return [];
  const isConditional = nodes.some(({ type }) => /^((Conditional|Logical|Call)Expression|IfStatement)$/.test(type));
  return [mark(isConditional || isReassigned() ? "conditional-skip" : "skip", declaration, file)];
}

/** The marks of a test or suite: in its callee, and in its options. */
export function marksOfCall(call: NodeOf<"CallExpression">, file: Parsed): Mark[] {
  const options = call.arguments.flatMap((arg) => (arg.type === "ObjectExpression" ? arg.properties : []));
  const fromOptions = options.flatMap((option) => {
    if (option.type !== "Property") return [];
    const name = keyName(option.key, option.computed) ?? "";
    const truth = truthOf(option.value);
    if (name === "only") return truth === false ? [] : [mark("only", option, file)];
    return SKIPS.test(name) ? skipWhen(truth, option, file) : [];
  });
  return [...marksOfCallee(call.callee, file), ...fromOptions];
}

/** Skips that a test or hook asks for while it runs: `t.skip()`, `this.skip()`, `skip(condition)`. */
export function marksInBody(fn: FunctionNode, file: Parsed): Mark[] {
  const parameters = file.text.slice(fn.params[0]?.start ?? 0, fn.params.at(-1)?.end ?? 0);
  const contexts = new Set(["this", ...(parameters.match(/[\w$]+/g) ?? [])]);
  const search = (node: Node, conditional: boolean): Mark[] => {
    if (node.type === "CallExpression") {
      const chain = chainOf(node.callee);
      if (chain.length <= 2 && contexts.has(chain[0] ?? "") && /^(skip|todo)$/.test(chain.at(-1) ?? "")) {
        const truth = node.arguments.length === 0 || truthOf(node.arguments[0]);
        return skipWhen(conditional && truth ? undefined : truth, node, file);
      }
    }
    const isBranch = /^(If|Switch)Statement$|^(Conditional|Logical)Expression$|^CatchClause$/.test(node.type);
    const isCertain = node.type === "IfStatement" && truthOf(node.test) === true;
    return isFunction(node)
      ? []
      : childrenOf(node).flatMap((child) => search(child, conditional || (isBranch && !isCertain)));
  };
  return fn.body ? search(fn.body, false) : [];
}

/** The mark of tests that are only defined in one branch of an `if`. */
export function markOfBranch(node: NodeOf<"IfStatement">, file: Parsed): Mark {
  return mark(truthOf(node.test) === false ? "skip" : "conditional-skip", node, file, node.consequent.start);
}

export function markOfPending(call: Node, file: Parsed): Mark {
  return mark("skip", call, file);
}

/** The names that are given a value after their declaration. */
export function reassignedIn({ scripts }: Parsed): Set<string> {
  const nodes = scripts.flatMap(({ program }) => descendants(program));
  return new Set(nodes.flatMap((node) => (node.type === "AssignmentExpression" ? chainOf(node.left).join(".") : [])));
}
