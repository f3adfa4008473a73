/** Site numbers with a fixed meaning. Instrumented code hits them like any site, and no mutant lives there. */
export const Signal = {
  /** Burns fuel and nothing else. */
  tick: 0,
  /** A `throw` or `raise` in source is about to run. */
  thrown: 1,
  /** A placeholder for something that this world lacks was used. */
  missing: 2,
  /** Build output that git ignores was loaded. */
  staleBuild: 3,
  /** A test's own body began. */
  body: 4,
  /** A placeholder was compared or printed, as happens to all that a failing assertion was given. */
  shown: 5,
} as const;

export const FIRST_SITE = 6;

/** A choice for any site: it throws. The tests that then fail are those that reach it, which the plain way cannot tell otherwise. */
export const TRAP_CHOICE = 0xffff;

/** What the probe's own errors and placeholders say. The plain way knows them by nothing else. */
export const Words = {
  endless: "redproof stopped code that does not end",
  missing: "does not exist here",
  shown: "placeholder for ",
} as const;

/** The choices at an assertion's site: what it gets in place of the value that it checks. Python has `None` for the last two. */
export const StandIn = { arbitrary: 1, null: 2, undefined: 3 } as const;
