# Daily maxima in a file for each month, and monthly means in a file for each year.
tailrace: 1
metadata: {member: integer, step: integer, first: integer, rows: integer}
data:
  lon:
    type: array
    subtype: double
    size: 72
    dimensions: [lon]
    attributes: {standard_name: longitude, units: degrees_east, axis: X}
  lat:
    type: array
    subtype: double
    size: $rows
    global: {size: 36, start: $first, dimensions: [lat]}
    attributes: {standard_name: latitude, units: degrees_north, axis: Y}
  temperature:
    type: array
    subtype: double
    order: F
    size: [72, $rows]
    global: {size: [72, 36], start: [0, $first], dimensions: [lon, lat]}
    attributes: {standard_name: surface_temperature, units: K, units_metadata: 'temperature: on_scale'}
  sea:
    type: array
    subtype: double
    order: F
    size: [72, $rows]
    global: {size: [72, 36], start: [0, $first], dimensions: [lon, lat]}
    fill: 1e20  # on land
    attributes: {standard_name: sea_surface_temperature, units: K, units_metadata: 'temperature: on_scale'}

clock: {now: 3 * $step, units: hours since 2000-01-01, calendar: noleap, step: 3}

streams:
  daily:
    on_event: step_done
    period: 1 day
    file: out/member${member}/daily-${period.year}-${period.month:02d}.nc
    write:
      lon: {once: true}
      lat: {once: true}
      temperature: {as: tsmax, reduce: max, type: float, precision: {error: 0.01}}
    compress: deflate
    async: thread
    attributes: {title: Daily maxima, history: Written by the climate example, realization: $member}
  monthly:
    on_event: step_done
    period: 1 month
    file: out/member${member}/monthly-${period.year}.nc
    write:
      lon: {once: true}
      lat: {once: true}
      temperature: {as: ts, reduce: mean}
      sea: {as: tos, reduce: mean}
    attributes: {title: Monthly means, history: Written by the climate example, realization: $member}

checkpoints:
  state:
    id: member ${member}
    data: [step, temperature]
    save_on: step_done
    when: '$step % 100 = 0'
    restore_on: restart
    levels:
      global: {dir: 'out/member${member}/restart'}
on_error: abort  # for both members
