!> Ending a job, and the files of decompositions.
module pio_support
    use pio_c
    use pio_kinds
    use pio_types
    implicit none(type, external)
    private
    public :: piodie, CheckMPIReturn, pio_writedof, pio_readdof, pio_write_nc_dof, pio_read_nc_dof

    logical, public :: Debug = .false., DebugIO = .false., DebugAsync = .false.

    interface
        subroutine tr_abort(code) bind(C)
            import
            integer(c_int), value :: code
        end subroutine
    end interface

contains

    subroutine piodie(file, line, msg, ival1, msg2, ival2, msg3, ival3, mpirank)
        use, intrinsic :: iso_fortran_env, only: error_unit
        character(len=*), intent(in) :: file
        integer, intent(in) :: line
        character(len=*), intent(in), optional :: msg, msg2, msg3
        integer, intent(in), optional :: ival1, ival2, ival3, mpirank
        write (error_unit, "(a, ':', i0, ': error')", advance="no") file, line
        if (present(mpirank)) call add("on rank", mpirank)
        call add(msg, ival1)
        call add(msg2, ival2)
        call add(msg3, ival3)
        write (error_unit, *)
        flush (error_unit)
        call tr_abort(1)
    contains
        subroutine add(text, number)
            character(len=*), intent(in), optional :: text
            integer, intent(in), optional :: number
            if (present(text)) write (error_unit, "(1x, a)", advance="no") text
            if (present(number)) write (error_unit, "(1x, i0)", advance="no") number
        end subroutine
    end subroutine

    subroutine CheckMPIReturn(locmesg, errcode, file, line)
        character(len=*), intent(in) :: locmesg
        integer, intent(in) :: errcode
        character(len=*), intent(in), optional :: file
        integer, intent(in), optional :: line
        if (errcode == 0) return
        if (present(file) .and. present(line)) call piodie(file, line, locmesg, errcode)
        print "(a, 1x, i0)", locmesg, errcode
    end subroutine

    subroutine pio_writedof(file, gdims, dof, comm)
        character(len=*), intent(in) :: file
        integer, intent(in) :: gdims(:), comm
        integer(i8), intent(in) :: dof(:)
        integer :: ierr
        ierr = PIOc_writemap_from_f90(to_c(file), size(gdims), gdims, size(dof, kind=i8), dof, comm)
    end subroutine

    subroutine pio_readdof(file, ndims, gdims, dof, comm)
        character(len=*), intent(in) :: file
        integer, intent(out) :: ndims
        integer, pointer :: gdims(:)
        integer(i8), pointer :: dof(:)
        integer, intent(in) :: comm
        type(c_ptr) :: dims, map
        integer(i8) :: length
        nullify (gdims, dof)
        if (PIOc_readmap_from_f90(to_c(file), ndims, dims, length, map, comm) /= PIO_NOERR) return
        call c_f_pointer(dims, gdims, [ndims])
        call c_f_pointer(map, dof, [length])
    end subroutine

    subroutine pio_write_nc_dof(ios, filename, cmode, iodesc, ret, title, history, fortran_order)
        type(iosystem_desc_t), intent(in) :: ios
        character(len=*), intent(in) :: filename
        integer, intent(in) :: cmode
        type(io_desc_t), intent(in) :: iodesc
        integer, intent(out) :: ret
        character(len=*), intent(in), optional :: title, history
        logical, intent(in), optional :: fortran_order
        character(len=PIO_MAX_NAME) :: texts(2)
        integer :: order
        texts = ""
        order = 0
        if (present(title)) texts(1) = title
        if (present(history)) texts(2) = history
        if (present(fortran_order)) order = merge(1, 0, fortran_order)
        ret = PIOc_write_nc_decomp(ios%iosysid, to_c(filename), cmode, iodesc%ioid, to_c(texts(1)), &
                                   to_c(texts(2)), order)
    end subroutine

    !> The decomposition is for doubles.
    subroutine pio_read_nc_dof(ios, filename, iodesc, ret, title, history, fortran_order)
        type(iosystem_desc_t), intent(in) :: ios
        character(len=*), intent(in) :: filename
        type(io_desc_t), intent(inout) :: iodesc
        integer, intent(out) :: ret
        character(len=*), intent(out), optional :: title, history
        logical, intent(out), optional :: fortran_order
        character(len=NAME_BYTES) :: texts(2)
        integer :: order
        texts = c_null_char
        order = 0
        ret = pio_fortran_read_map(ios%iosysid, to_c(filename), iodesc%ioid, texts(1), texts(2), order)
        if (present(title)) title = from_c(texts(1))
        if (present(history)) history = from_c(texts(2))
        if (present(fortran_order)) fortran_order = order /= 0
    end subroutine

end module
