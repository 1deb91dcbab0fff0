import climate from "./examples/climate.yaml?raw";
import heat from "./examples/heat.yaml?raw";
import particles from "./examples/particles.yaml?raw";

interface Example {
  name: string;
  about: string;
  text: string;
  values: Record<string, string>;
}

export const HEAT: Example = {
  name: "Heat",
  about: "A grid with ghost cells, appended to one HDF5 file. Runs with the heat program.",
  text: heat,
  values: { whole: "32768,32768", local: "2048,2048" },
};

export const EXAMPLES: Example[] = [
  HEAT,
  {
    name: "Climate",
    about: "Scattered columns, reduced to daily means and maxima in a netCDF file.",
    text: climate,
    values: { columns: "25165824", owned: "98304" },
  },
  {
    name: "Particles",
    about: "Snapshots, and a checkpoint every half hour.",
    text: particles,
    values: { count: "2000000" },
  },
];
