import scenarios from "../scenarios/gates.js";
import { play } from "../support/play.js";

play(scenarios);
