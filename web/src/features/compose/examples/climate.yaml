# An atmosphere whose columns are scattered over the ranks.
tailrace: 1
metadata:
  days: double    # the model's time
  owned: int64    # this rank's columns
  columns: int64  # everyone's
  column_index: {type: array, subtype: int64, size: $owned}
data:
  pressure:
    type: array
    subtype: double
    size: $owned
    global: {size: $columns, map: column_index, base: 1, dimensions: [ncol]}
    attributes: {units: Pa}
  rainfall:
    type: array
    subtype: double
    size: $owned
    global: {size: $columns, map: column_index, base: 1, dimensions: [ncol]}
    attributes: {units: m/s}
clock: {now: $days, units: days since 2000-01-01, calendar: noleap}
streams:
  daily:
    on_event: step_done
    period: 1 day
    write:
      pressure: {reduce: mean, type: float}
      rainfall: {reduce: max, type: float}
    file: out/daily.nc
report: out/report.json
