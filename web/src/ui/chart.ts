// What all charts share. Their colours are the theme's.
const COLOURS = 6;

// Steps of the golden angle keep any number of further hues apart.
export const colourOf = (index: number) =>
  index < COLOURS
    ? `var(--series-${index + 1})`
    : `oklch(${index % 2 ? 0.52 : 0.72} 0.14 ${(index * 137.5) % 360})`;

export const AXIS = {
  stroke: "var(--line-strong)",
  tick: { fill: "var(--muted)", fontSize: 12 },
  tickLine: false,
};
export const GRID = { stroke: "var(--line)" };
export const TOOLTIP = {
  isAnimationActive: false,
  contentStyle: {
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: 8,
    fontSize: 13,
  },
  itemStyle: { color: "var(--text)", padding: 0 },
};
