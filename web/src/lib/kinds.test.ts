import { expect, test } from "vitest";
import { kindOf, requireKind } from "./kinds";

test.each([
  ["tailrace: 1\n", "strategy"],
  ["# tailrace_workload: 1\nstreams: [\n", "strategy"],
  ["cells: 4\npdi:\n  plugins: {}\n", "strategy"],
  ["streams: {a: {size: 1}}\ntailrace_workload: 1\n", "workload"],
  ["  'tailrace_profile' : 1\n", "profile"],
  ['{"streams": {}, "tailrace_report": 1}', "report"],
  ['{\n  "tailrace_tuning": 1,\n  "strategy": "tailrace: 1"\n}', "tuning"],
  ["spack:\n  specs: [tailrace]\n", undefined],
  ["# data: none\n", undefined],
])("%j is a %s", (text, kind) => expect(kindOf(text)).toBe(kind));

test.each([
  ["data: {}", "a.yaml is a strategy, not a workload. It opens on Compose."],
  [" \n", "a.yaml is empty"],
  ["ranks: 4", "it has no key `tailrace_workload`"],
])("%j is refused as a workload", (text, message) =>
  expect(() => requireKind({ name: "a.yaml", text }, "workload")).toThrow(message),
);
