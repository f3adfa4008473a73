import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/{unit,e2e}/**/*.test.js"],
    // Most tests start real runners, and the first to need one installs it.
    testTimeout: 300_000,
    maxWorkers: availableParallelism(),
  },
});
