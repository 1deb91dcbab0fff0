!> Calls the Fortran interface as a model does, and prints what it gets.
program history
    use mpi
    use pio
    implicit none
    type(iosystem_desc_t), target :: system
    type(file_desc_t) :: file
    type(io_desc_t) :: doubles, shorts
    type(var_desc_t) :: t, mask, time, names, scalar
    integer :: rank, ranks, ierr, x, y, chars, record, old, i, n, found(4), ids(6), frame
    integer(PIO_OFFSET_KIND) :: length
    real(8), allocatable :: field(:, :, :)
    integer(2), allocatable :: flags(:)
    character(len=8) :: words(3), word
    character(len=PIO_MAX_NAME) :: text
    real(8) :: times(2), fill
    real(4) :: pair(2)

    call MPI_Init(ierr)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
    call pio_init(rank, MPI_COMM_WORLD, ranks, 0, 1, PIO_REARR_BOX, system, base=0)
    call pio_seterrorhandling(system, PIO_BCAST_ERROR, oldmethod=old)
    call pio_initdecomp(system, PIO_DOUBLE, [4, 3], [(i, i=12 - rank, 1, -ranks)], doubles)
    call pio_initdecomp(system, PIO_SHORT, [4, 3], [(int(i, PIO_OFFSET_KIND), i=2 + rank, 12, ranks)], shorts)
    allocate (field(2, 2, 12/ranks/2), flags(pio_get_local_array_size(shorts)))
    flags = int(rank + 1, 2)

    call show(pio_createfile(system, file, PIO_IOTYPE_PNETCDF, "h.nc   ", ior(PIO_CLOBBER, PIO_64BIT_DATA)))
    call show(pio_set_fill(file, PIO_FILL, old))
    call show(pio_def_dim(file, "x", 4, x))
    call show(pio_def_dim(file%fh, "y", 3_PIO_OFFSET_KIND, y))
    call show(pio_def_dim(file, "chars", 8, chars))
    call show(pio_def_dim(file, "time", PIO_UNLIMITED, record))
    call show(pio_def_var(file, "t", PIO_REAL, [x, y, record], t))
    call show(pio_def_var(file, "mask", PIO_SHORT, [x, y], mask))
    call show(pio_def_var(file, "time", PIO_DOUBLE, [record], time))
    call show(pio_def_var(file, "names", PIO_CHAR, [chars, y], names))
    call show(pio_def_var(file, "scalar", PIO_INT, scalar))
    call show(pio_def_var(file%fh, "t", PIO_INT, i))
    call show(pio_put_att(file, t, "units", "K   "))
    call show(pio_put_att(file, t%varid, "range", [1.5, 2.5]))
    call show(pio_put_att(file, time, "_FillValue", -1d0))
    call show(pio_put_att(file%fh, PIO_GLOBAL, "count", 7))
    call show(pio_enddef(file))
    call show(pio_put_var(file, names, [character(len=8) :: "one", "two", "eighteen"]))
    call show(pio_put_var(file, scalar, 42))
    call pio_write_darray(file, mask, shorts, flags, ierr)
    do frame = 1, 2
        field = reshape([(100*frame + 10*rank + i, i=1, size(field))], shape(field))
        call pio_setframe(file, t, int(frame, PIO_OFFSET_KIND))
        call pio_write_darray(file, t, doubles, field(1, :, :), ierr)
        call show(ierr)
        call show(pio_put_var(file, time, [frame], frame/2d0))
    end do
    call pio_syncfile(file)
    call show(pio_put_var(file, names%varid, start=[1, 2], count=[8, 1], ival=["three   "]))
    call pio_closefile(file)

    call show(pio_openfile(system, file, PIO_IOTYPE_NETCDF, "h.nc"))
    call show(pio_inquire(file, found(1), found(2), found(3), unlimitedDimID=found(4)))
    call show(pio_inq_varid(file, "t", t))
    call show(pio_inquire_variable(file, t, name=text, xtype=i, ndims=n, dimids=ids))
    call show(pio_inq_dimlen(file, ids(3), length))
    if (rank == 0) print *, found, trim(text), i, n, ids(:n), length, pio_file_is_open(file)
    call show(pio_inq_attname(file, t, 2, text))
    call show(pio_get_att(file, t, "range", pair))
    call show(pio_get_att(file, t, "units", word))
    call show(pio_get_var(file, names, words))
    call show(pio_get_var(file, time, times))
    call show(pio_get_var(file, scalar%varid, n))
    call show(pio_inq_var_fill(file, time, i, fill))
    if (rank == 0) print *, trim(text), pair, word, words, times, n, fill
    call show(pio_get_var(file, t, [2, 1, 2], [2, 1, 1], pair))
    call show(pio_get_var(file, names, [1, 3], word))
    call pio_setframe(file, t, 1_PIO_OFFSET_KIND)
    call pio_read_darray(file, t, doubles, field(2, :, :), ierr)
    call show(pio_strerror(pio_inq_varid(file, "missing", i), text))
    if (rank == 0) print *, pair, word, field, trim(text)
    call pio_freedecomp(file, doubles)
    call pio_closefile(file)
    call pio_finalize(system, ierr)
    call MPI_Finalize(ierr)

contains

    subroutine show(code)
        integer, intent(in) :: code
        if (rank == 0) print *, code
    end subroutine

end program
