import scenarios from "../scenarios/check.js";
import { play } from "../support/play.js";

play(scenarios);
