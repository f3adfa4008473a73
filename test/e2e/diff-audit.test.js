import scenarios from "../scenarios/diff-audit.js";
import { play } from "../support/play.js";

play(scenarios);
