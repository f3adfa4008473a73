import type { Result } from "../verdicts/result.ts";
import type { TerminalOptions } from "./terminal.ts";

type Renderer = (result: Result, options: TerminalOptions) => string;

const RENDERERS = {
  text: async () => (await import("./terminal.ts")).terminal,
  json: async () => (result) => `${JSON.stringify(result, null, 2)}\n`,
  markdown: async () => (await import("./markdown.ts")).markdown,
  github: async () => (await import("./github.ts")).github,
  sarif: async () => (await import("./sarif.ts")).sarif,
  stryker: async () => (await import("./stryker.ts")).stryker,
  html: async () => (await import("./html.ts")).html,
} satisfies Record<string, () => Promise<Renderer>>;

export type Format = keyof typeof RENDERERS;
export const FORMATS = Object.keys(RENDERERS) as Format[];

export async function render(format: Format, result: Result, options: TerminalOptions): Promise<string> {
  const renderer: Renderer = await RENDERERS[format]();
  return renderer(result, options);
}
