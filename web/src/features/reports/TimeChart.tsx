import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import type { Schemas } from "@/api/client";
import { seconds } from "@/lib/format";
import { AXIS, colourOf, GRID, TOOLTIP } from "@/ui/chart";
import { Legend } from "@/ui/Legend";

type Split = Schemas["TimeSplit"];

export const PHASES = Object.entries({
  write: "Write or read",
  rearrange: "Rearrange",
  create: "Create",
  close: "Close",
  plan: "Plan",
  other: "Other",
}) as [keyof Split, string][];

const MOST_BARS = 16;
const LONGEST_NAME = 18;

const total = ({ split }: { split: Split }) =>
  PHASES.reduce((sum, [phase]) => sum + split[phase], 0);

/** Long names tend to differ at their ends. Those that would still look alike are numbered. */
function labelsOf(names: string[]) {
  const half = LONGEST_NAME / 2;
  const short = names.map((name) =>
    name.length > LONGEST_NAME ? `${name.slice(0, half - 1)}…${name.slice(-half)}` : name,
  );
  return short.map((name, index) =>
    short.indexOf(name) === short.lastIndexOf(name) ? name : `${index + 1}. ${name}`,
  );
}

/** Blocked time by phase, a bar for each. Of many, the shortest are left out. */
export function TimeChart({
  label,
  bars,
}: {
  label: string;
  bars: { name: string; split: Split }[];
}) {
  const shown =
    bars.length > MOST_BARS
      ? bars.toSorted((a, b) => total(b) - total(a)).slice(0, MOST_BARS)
      : bars;
  const labels = labelsOf(shown.map(({ name }) => name));
  return (
    <div>
      <BarChart
        responsive
        width="100%"
        height={44 + 40 * shown.length}
        layout="vertical"
        margin={{ right: 24 }}
        maxBarSize={24}
        data={shown.map(({ split }, index) => ({ name: labels[index], ...split }))}
        aria-label={label}
      >
        <CartesianGrid {...GRID} horizontal={false} />
        <XAxis {...AXIS} type="number" tickFormatter={(value: number) => seconds(value)} />
        <YAxis {...AXIS} type="category" dataKey="name" width="auto" />
        <Tooltip
          {...TOOLTIP}
          cursor={{ fill: "var(--sunken)" }}
          labelFormatter={(text) => shown[labels.indexOf(text as string)]?.name}
          formatter={(value) => seconds(Number(value))}
        />
        {PHASES.map(([phase, name], index) => (
          <Bar
            key={phase}
            dataKey={phase}
            name={name}
            stackId="time"
            fill={colourOf(index)}
            isAnimationActive={false}
          />
        ))}
      </BarChart>
      <Legend names={PHASES.map(([, name]) => name)} />
    </div>
  );
}
