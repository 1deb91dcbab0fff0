metadata:
  time: double
  grains: int
  coarse_count: int
  coarse_starts: {type: array, subtype: int, size: [$coarse_count, 3]}
  coarse_sizes: {type: array, subtype: int, size: [$coarse_count, 3]}
  fine_count: int
  fine_starts: {type: array, subtype: int, size: [$fine_count, 3]}
  fine_sizes: {type: array, subtype: int, size: [$fine_count, 3]}

data:
  coarse:
    type: blocks
    subtype: double
    count: $coarse_count
    starts: coarse_starts
    sizes: coarse_sizes
    ghost: 1
    global: {size: [32, 64, 64]}
  fine:
    type: blocks
    subtype: double
    count: $fine_count
    starts: fine_starts
    sizes: fine_sizes
    ghost: 1
    global: {size: [64, 128, 128]}
  position: {type: array, subtype: double, size: [$grains, 3], global: concatenate}
  velocity: {type: array, subtype: double, size: [$grains, 3], global: concatenate}

streams:
  gas:
    on_event: output
    file: out/gas.vtkhdf
    append: {key: time}
    mesh: {kind: amr, origin: [-2, -2, -1], spacing: 0.0625}
    write:
      time: {}
      coarse: {as: density, type: float}
      fine: {as: density, type: float, level: 1}
  dust:
    on_event: output
    file: out/dust.vtkhdf
    append: {key: time}
    mesh: {kind: particles, points: position}
    write: [time, velocity]
  midplane:
    on_event: output
    file: out/midplane.h5
    append: {key: time}
    write:
      time: {}
      coarse: {as: density, select: {start: [15, 0, 0], size: [2, 64, 64]}, coarsen: [2, 1, 1]}
