import { expect, it } from "vitest";
import { Throttle } from "../../src/engine/throttle.ts";

it.each([
  [false, "ababab"],
  [true, "aaabbb"],
])("with prefersLastOwner %s, two owners run in the order %s", async (prefersLastOwner, expected) => {
  const throttle = Object.assign(new Throttle(1), { prefersLastOwner });
  const order = [];
  const work = async (owner) => {
    for (let turn = 0; turn < 3; turn++) await throttle.run(async () => order.push(owner), owner);
  };
  await Promise.all([work("a"), work("b")]);
  expect(order.join("")).toBe(expected);
});
