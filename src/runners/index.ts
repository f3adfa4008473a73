import { bun } from "./bun/index.ts";
import { jest } from "./jest/index.ts";
import { mocha } from "./mocha/index.ts";
import { nodeTest } from "./node-test/index.ts";
import { pytest } from "./pytest/index.ts";
import type { Runner } from "./runner.ts";
import { vitest } from "./vitest/index.ts";

export const RUNNERS: readonly Runner[] = [vitest, jest, mocha, nodeTest, bun, pytest];

export const RUNNER_MODULES: readonly string[] = RUNNERS.flatMap(({ modules }) => modules);
