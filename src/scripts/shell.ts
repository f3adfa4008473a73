export const IS_POSIX = process.platform !== "win32";

/** A command that succeeds and does nothing, in `sh` and in `cmd` alike. */
export const NOTHING = "cd .";

/** Text as one word of a command line. */
export function quote(text: string): string {
  if (/^[\w@+=:,./-]+$/.test(text)) return text;
  return IS_POSIX ? `'${text.replaceAll("'", "'\\''")}'` : `"${text.replaceAll('"', '\\"')}"`;
}

/**
 * A line as the program and arguments that a wrapper can start. Some wrappers, such as cross-env, take quotes and
 * backslashes out of their arguments, so those go as octal codes.
 */
export function asProgram(line: string, shell = IS_POSIX ? "sh -c" : "cmd /d /s /c"): string {
  const coded = line.replaceAll("\\", "\\0134").replaceAll("'", "\\0047");
  if (!IS_POSIX || coded === line) return `${shell} ${quote(line)}`;
  return `sh -c ${quote(`exec ${shell} "$(printf %b "$0")" "$@"`)} ${quote(coded)}`;
}
