/** A problem that the user can put right: it ends the run with exit 2, its cause and a remedy, and no stack trace. */
export class UserError extends Error {
  readonly remedy: string;

  constructor(message: string, options: { remedy: string; cause?: unknown }) {
    super(message, { cause: options.cause });
    this.remedy = options.remedy;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The cause and the remedy of a run that has no answer. */
export function errorReport(error: unknown, withStack = false): { message: string; remedy: string } {
  if (error instanceof UserError) return { message: error.message, remedy: error.remedy };
  const message = withStack && error instanceof Error ? (error.stack ?? error.message) : messageOf(error);
  if (codeOf(error) === "ENOSPC")
    return {
      message: `The disk is full: ${message}`,
      remedy: "Free some space, or set TMPDIR to a folder that has more.",
    };
  const isSystemError = error instanceof Error && "syscall" in error;
  return {
    message,
    remedy: isSystemError
      ? "Check the path and its permissions."
      : "This is a fault in redproof. Please report it, with the output of --verbose.",
  };
}
