import scenarios from "../scenarios/diff-audit.js";
import { takeEveryOtherTest } from "../support/matrix.js";
import { play } from "../support/play.js";

takeEveryOtherTest();

play(scenarios);
