/** The part of Vitest's task tree that is the same from version 2 on. */
export interface Task {
  readonly type: string;
  readonly name: string;
  readonly tasks?: Task[];
  readonly filepath?: string;
  /** From version 3.1 on. */
  readonly timeout?: number;
  mode: string;
  result?: { state: string; errors?: { message?: string }[] };
}

export interface Placed {
  readonly test: Task;
  readonly name: string;
  /** From the file inwards. */
  readonly suites: readonly Task[];
}

export function testsUnder(suite: Task, outer: readonly Task[] = []): Placed[] {
  const suites = [...outer, suite];
  return (suite.tasks ?? []).flatMap((task) =>
    task.tasks
      ? testsUnder(task, suites)
      : [{ test: task, name: [...suites.slice(1), task].map(({ name }) => name).join(" > "), suites }],
  );
}

export function errorsOf({ result }: Task): unknown[] {
  // Running only some of a file's tests leaves the others' snapshots unread.
  return (result?.errors ?? []).filter(({ message }) => !message?.startsWith("Obsolete snapshots found"));
}

export function resultOf(test: Task): unknown[] | "skip" {
  const state = test.result?.state;
  return state === "fail" ? errorsOf(test) : state === "pass" ? [] : "skip";
}

/** Nobody reads their difference. A value that throws when it is printed would also leave Vitest inside that test for good. */
export function withoutComparedValues(error: unknown): unknown {
  if (typeof error === "object" && error && "actual" in error && "expected" in error)
    for (const key of ["actual", "expected"]) Reflect.set(error, key, "");
  return error;
}
