import { expect, test } from "vitest";
import { colourOf } from "./chart";

test("no two of many series have one colour", () => {
  const colours = Array.from({ length: 100 }, (_, index) => colourOf(index));
  expect(new Set(colours).size).toBe(100);
});
