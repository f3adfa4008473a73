export const seconds = (run) => run.seconds.toFixed(2);
export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
export const head = (...cells) => console.log(`\n| ${cells.join(" | ")} |\n|${"---|".repeat(cells.length)}`);
