# The particles' tracks, and checkpoints from which a later run goes on.
tailrace: 1
metadata: {step: int, total: int64, first: int64, count: int64}
data:
  id:
    type: array
    subtype: int64
    size: $count
    global: {size: [$total], start: [$first], dimensions: [particle]}
  position: &vectors
    type: array
    subtype: double
    size: [$count, 3]
    global: {size: [$total, 3], start: [$first, 0], dimensions: [particle, axis]}
  velocity: *vectors
streams:
  tracks:
    on_event: step_done
    when: '$step % 10 = 0'
    write:
      step:
      id: {once: true}
      position: {type: float}
    file: out/tracks.h5
    append: {key: step}
checkpoints:
  state:
    data: [step, position, velocity]
    save_on: step_done
    when: '$step % 50 = 0'
    restore_on: restart
    levels:
      global: {dir: out/restart}
