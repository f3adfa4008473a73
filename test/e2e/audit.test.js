import scenarios from "../scenarios/audit.js";
import { play } from "../support/play.js";

play(scenarios);
