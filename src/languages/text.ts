import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { UserError } from "../support/errors.ts";
import type { Mutation, Range, TextFile, Wrapper } from "./language.ts";
import { declaredEncoding, transcode } from "./python/encoding.ts";

/** Stands for the folder of a world's probe in instrumented text; each copy of the world fills in its own. No file can hold it. */
export const PROBE_HOME = `__redproof_home_${randomBytes(8).toString("hex")}`;

const MAX_FILE_BYTES = 5_000_000;
export const MAX_NESTING = 1000;

export function decode(path: string, bytes: Buffer): TextFile {
  if (bytes.length > MAX_FILE_BYTES) throw unreadable(path, "it is larger than 5 MB");
  const encoding = path.endsWith(".py") ? declaredEncoding(bytes) : undefined;
  // Bytes that pass for UTF-8 are written back as they came, whatever they declare. But ISO 2022 hides quotes in them.
  if (isUtf8(bytes) && !encoding?.includes("2022")) return { path, text: new TextDecoder().decode(bytes) };
  if (!encoding) throw unreadable(path, "it is not UTF-8 text");
  const text = transcode(bytes, encoding);
  if (text === undefined) throw unreadable(path, `it cannot be read as ${encoding}, the encoding that it declares`);
  return { path, text };
}

export class UnreadableFile extends UserError {}

export function unreadable(place: string, reason: string): UnreadableFile {
  return new UnreadableFile(`Cannot parse ${place}: ${reason}.`, {
    remedy: 'Correct the file, or leave it out with "sourceGlobs" in .redproof/config.json.',
  });
}

export function tooDeep(path: string): UnreadableFile {
  return unreadable(path, `it nests more than ${MAX_NESTING} levels deep`);
}

/** Turns offsets into lines and columns, both counted from 1. */
export class Lines {
  readonly #starts = [0];

  constructor(text: string) {
    for (const match of text.matchAll(/\r\n?|\n/g)) this.#starts.push(match.index + match[0].length);
  }

  lineAt(offset: number): number {
    let [low, high] = [0, this.#starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#starts[middle] as number) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  columnAt(offset: number): number {
    return offset - this.startOfLineAt(offset) + 1;
  }

  startOfLineAt(offset: number): number {
    return this.#starts[this.lineAt(offset) - 1] as number;
  }
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

/** The text with every wrapper in place. Of two wrappers on one range, the earlier goes outside. */
export function weave(text: string, wrappers: readonly (readonly [Wrapper, site: number])[]): string {
  const [closing, standalone, opening] = [0, 1, 2];
  const insertions = wrappers.flatMap(([wrapper, site], order) => {
    const { start, end } = wrapper;
    const close = typeof wrapper.close === "string" ? wrapper.close : wrapper.close(site);
    if (start === end) return [{ at: start, kind: standalone, depth: 0, order, text: wrapper.open(site) + close }];
    return [
      { at: start, kind: opening, depth: -end, order, text: wrapper.open(site) },
      { at: end, kind: closing, depth: -start, order: -order, text: close },
    ];
  });
  insertions.sort((a, b) => a.at - b.at || a.kind - b.kind || a.depth - b.depth || a.order - b.order);

  let woven = "";
  let copied = 0;
  for (const insertion of insertions) {
    woven += text.slice(copied, insertion.at) + insertion.text;
    copied = insertion.at;
  }
  return woven + text.slice(copied);
}

/** The file as it would be with the mutation made by hand. */
export function applyMutation(text: string, mutation: Mutation): string {
  return text.slice(0, mutation.start) + (mutation.spelled ?? mutation.replacement) + text.slice(mutation.end);
}

export function insertion(at: number, open: (site: number) => string): Wrapper {
  return { start: at, end: at, open, close: "" };
}

/** Source text on one line, short enough to quote. */
export function excerpt(text: string): string {
  const line = text.slice(0, 600).replace(/\s+/g, " ").trim();
  return line.length > 160 ? `${line.slice(0, 159)}…` : line;
}

/** Whether a string's text could be a module's name or a path. */
export function isPathLike(text: string): boolean {
  return text.length < 300 && /^[^\n"'`<>|=,;()]+$/.test(text);
}

export function holds(outer: Range, inner: Range): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
