import type { Assertion } from "../language.ts";
import { excerpt } from "../text.ts";
import { chainOf, childrenOf, descendants, fingerprint, isFunction, type Node, type Parsed, unwrap } from "./syntax.ts";

const TYPE_LEVEL = /^(expectTypeOf|assertType|expect(Not)?(Type|Assignable)|expect(Exact)Type|assertEqualTypes?)$/;
const ASSERTS = /^(expect|assert|should)$|^(assert|expect|verify)[A-Z_]|^(get|find)(All)?By[A-Z]/;
const NOT_ASSERTIONS = /^expect\.(assertions|hasAssertions|extend|addSnapshotSerializer|[gs]etState)$/;
const CONSTANT_NAMES = /^(undefined|NaN|Infinity)$/;

/** The names under which the file imports functions of `node:assert`. */
export function importedAssertions({ text }: Parsed): Set<string> {
  const imports = text.matchAll(/\{([^{}]*)\}\s*(?:from|=\s*require\()\s*["'](?:node:)?assert(?:\/strict)?["']/g);
  return new Set([...imports].flatMap(([, names]) => names?.match(/[\w$]+(?=\s*(?:,|$))/g) ?? []));
}

/** Whether an expression's value is settled by the test's own text. */
function isConstant(node: Node, constants: ReadonlySet<string>): boolean {
  const inner = unwrap(node);
  if (inner.type === "Identifier") return CONSTANT_NAMES.test(inner.name) || constants.has(inner.name);
  if (inner.type === "Property") return isConstant(inner.value, constants);
  const isPure = /^(Literal|Template(Literal|Element)|(Unary|Binary|Logical|Array|Object)Expression)$/.test(inner.type);
  return isPure && childrenOf(inner).every((child) => isConstant(child, constants));
}

function constantsIn(nodes: readonly Node[]): Set<string> {
  const constants = new Set<string>();
  for (const node of nodes) {
    if (node.type !== "VariableDeclaration" || node.kind !== "const") continue;
    for (const { id, init } of node.declarations) {
      const isPrimitive = init && !/^(Array|Object)Expression$/.test(unwrap(init).type) && isConstant(init, constants);
      if (isPrimitive && id.type === "Identifier") constants.add(id.name);
    }
  }
  return constants;
}

/** What a chain such as `expect(a).toBe(b)` or `a.should.equal(b)` is given. */
function inputsOf(node: Node, chain: readonly string[]): Node[] {
  const inner = unwrap(node);
  if (inner.type === "CallExpression") return [...inputsOf(inner.callee, chain), ...inner.arguments];
  if (inner.type === "MemberExpression") return inputsOf(inner.object, chain);
  return /^(expect|assert|chai|t)$/.test(chain[0] ?? "") || chain.length === 1 ? [] : [inner];
}

/** The `try` blocks whose failures go no further than the console. */
function swallowingBlocks(nodes: readonly Node[]): Node[] {
  const isIdle = (statement: Node): boolean =>
    statement.type === "ExpressionStatement" && chainOf(statement.expression)[0] === "console";
  return nodes.flatMap((node) =>
    node.type === "TryStatement" && node.handler?.body.body.every(isIdle) ? node.block : [],
  );
}

export function assertionsIn(root: Node, file: Parsed, imported: ReadonlySet<string>): Assertion[] {
  const nodes = descendants(root);
  const constants = constantsIn(nodes);
  const swallowing = swallowingBlocks(nodes);
  const found: Assertion[] = [];
  let covered: Node | undefined;
  for (const node of nodes) {
    if (node.type !== "CallExpression" && node.type !== "MemberExpression") continue;
    if (node.start === covered?.start) continue;
    const chain = chainOf(node);
    const isTypeLevel = chain.some((name) => TYPE_LEVEL.test(name));
    if (!isTypeLevel && !imported.has(chain[0] ?? "") && !chain.some((name) => ASSERTS.test(name))) continue;
    const isMatcherArgument =
      chain[0] === "expect" &&
      chain.length === 2 &&
      !/^expect\s*[(<]/.test(file.text.slice(node.start, node.start + 12));
    if (NOT_ASSERTIONS.test(chain.join(".")) || isMatcherArgument) continue;
    covered = node;
    const inputs = inputsOf(node, chain);
    const isOfHelper = !/^(expect|assert|t|chai)$/.test(chain[0] ?? "") && !imported.has(chain[0] ?? "");
    const isAboutValue =
      (isOfHelper || inputs.some((input) => isFunction(input) || !isConstant(input, constants))) &&
      !swallowing.some(({ start, end }) => start <= node.start && node.end <= end);
    found.push({
      line: file.lines.lineAt(node.start),
      text: excerpt(file.text.slice(node.start, node.end)),
      fingerprint: fingerprint(node),
      subject: isTypeLevel ? "type" : isAboutValue ? "value" : "constant",
    });
  }
  for (const { start, end } of file.comments) {
    const text = start > root.start && end < root.end ? file.text.slice(start, end) : "";
    if (text.includes("@ts-expect-error"))
      found.push({ line: file.lines.lineAt(start), text, fingerprint: "type", subject: "type" });
  }
  return found;
}
