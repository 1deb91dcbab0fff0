# PDI's own format, for with_pdi.c: a file every ten steps.
metadata:
  step: int
  local: {type: array, subtype: int64, size: 2}
  offset: {type: array, subtype: int64, size: 2}
  whole: {type: array, subtype: int64, size: 2}
data:
  temperature: {type: array, subtype: double, size: ['$local[0] + 2', '$local[1] + 2']}
plugins:
  mpi:
  decl_hdf5:
    file: 'pdi-${step:04d}.h5'
    on_event: step_done
    when: '$step % 10 = 0'
    communicator: $MPI_COMM_WORLD
    datasets:
      temperature: {type: array, subtype: double, size: ['$whole[0]', '$whole[1]']}
    write:
      temperature:
        memory_selection: {start: [1, 1], size: ['$local[0]', '$local[1]']}
        dataset_selection: {start: ['$offset[0]', '$offset[1]']}
