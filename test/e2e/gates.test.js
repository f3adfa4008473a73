import scenarios from "../scenarios/gates.js";
import { takeEveryOtherTest } from "../support/matrix.js";
import { play } from "../support/play.js";

takeEveryOtherTest();

play(scenarios);
