!> I/O systems, decompositions, and opening and closing files.
module piolib_mod
    use pio_c
    use pio_kinds
    use pio_types
    implicit none(type, external)
    private
    public :: pio_init, pio_finalize, pio_iosystem_is_active, pio_iam_iotask, pio_iotask_rank
    public :: pio_get_numiotasks, pio_getnumiotasks, pio_iotype_available, pio_set_hint
    public :: pio_set_rearr_opts, pio_set_blocksize, pio_set_buffer_size_limit
    public :: pio_seterrorhandling, pio_strerror, pio_setdebuglevel, pio_set_log_level
    public :: pio_initdecomp, pio_initdecomp_readonly, pio_freedecomp, pio_get_local_array_size
    public :: pio_createfile, pio_openfile, pio_file_is_open, pio_syncfile, pio_closefile, pio_deletefile
    public :: pio_setframe, pio_advanceframe, pio_set_chunk_cache, pio_get_chunk_cache

    interface pio_init
        module procedure init, init_async, init_async_from_comms
    end interface
    interface pio_getnumiotasks
        module procedure pio_get_numiotasks
    end interface
    interface pio_seterrorhandling
        module procedure handle_by_id, handle_by_system, handle_by_file
    end interface
    interface pio_set_log_level
        module procedure set_log_level, set_global_log_level
    end interface
    interface pio_initdecomp
        module procedure from_map, from_short_map, from_box
    end interface
    interface pio_initdecomp_readonly
        module procedure from_map
    end interface
    interface pio_freedecomp
        module procedure free_by_system, free_by_file
    end interface

contains

    subroutine init(comp_rank, comp_comm, num_iotasks, num_aggregator, stride, rearr, iosystem, base, rearr_opts)
        integer, intent(in) :: comp_rank, comp_comm, num_iotasks, num_aggregator, stride, rearr
        type(iosystem_desc_t), intent(out) :: iosystem
        integer, intent(in), optional :: base
        type(pio_rearr_opt_t), intent(in), optional, target :: rearr_opts
        type(c_ptr) :: options
        integer :: ierr
        options = c_null_ptr
        if (present(rearr_opts)) options = c_loc(rearr_opts)
        ierr = PIOc_Init_Intracomm_from_F90(comp_comm, num_iotasks, stride, given(base, 0), rearr, options, &
                                            iosystem%iosysid)
    end subroutine

    !> These two are refused.
    subroutine init_async(iosystem, incomm, procs_per_component, comp_proc_list, io_proc_list, rearranger, &
                          comp_comm, io_comm)
        type(iosystem_desc_t), intent(out) :: iosystem(:)
        integer, intent(in) :: incomm, procs_per_component(:), comp_proc_list(:, :), io_proc_list(:), rearranger
        integer :: comp_comm(:), io_comm
        call init_async_from_comms(iosystem, incomm, procs_per_component, 0, rearranger)
    end subroutine

    subroutine init_async_from_comms(iosystem, world_comm, comp_comms, io_comm, rearranger)
        type(iosystem_desc_t), intent(out) :: iosystem(:)
        integer, intent(in) :: world_comm, comp_comms(:), io_comm, rearranger
        integer :: ierr
        ierr = PIOc_init_async_comms_from_F90(world_comm, size(iosystem), c_null_ptr, io_comm, rearranger, c_null_ptr)
    end subroutine

    subroutine pio_finalize(iosystem, ierr)
        type(iosystem_desc_t), intent(inout) :: iosystem
        integer, intent(out) :: ierr
        ierr = PIO_NOERR
        if (iosystem%iosysid /= -1) ierr = PIOc_finalize(iosystem%iosysid)
    end subroutine

    subroutine pio_iosystem_is_active(iosystem, active)
        type(iosystem_desc_t), intent(in) :: iosystem
        logical, intent(out) :: active
        logical(c_bool) :: found
        active = PIOc_iosystem_is_active(iosystem%iosysid, found) == PIO_NOERR
        active = active .and. found
    end subroutine

    integer function pio_iotask_rank(iosystem) result(rank)
        type(iosystem_desc_t), intent(in) :: iosystem
        if (PIOc_iotask_rank(iosystem%iosysid, rank) /= PIO_NOERR) rank = -1
    end function

    logical function pio_iam_iotask(iosystem)
        type(iosystem_desc_t), intent(in) :: iosystem
        pio_iam_iotask = pio_iotask_rank(iosystem) >= 0
    end function

    subroutine pio_get_numiotasks(iosystem, numiotasks)
        type(iosystem_desc_t), intent(in) :: iosystem
        integer, intent(out) :: numiotasks
        if (PIOc_get_numiotasks(iosystem%iosysid, numiotasks) /= PIO_NOERR) numiotasks = 0
    end subroutine

    logical function pio_iotype_available(iotype)
        integer, intent(in) :: iotype
        pio_iotype_available = PIOc_iotype_available(iotype) == 1
    end function

    subroutine pio_set_hint(iosystem, hint, hintval)
        type(iosystem_desc_t), intent(in) :: iosystem
        character(len=*), intent(in) :: hint, hintval
        integer :: ierr
        ierr = PIOc_set_hint(iosystem%iosysid, to_c(hint), to_c(hintval))
    end subroutine

    integer function pio_set_rearr_opts(ios, comm_type, fcd, enable_hs_c2i, enable_isend_c2i, max_pend_req_c2i, &
                                        enable_hs_i2c, enable_isend_i2c, max_pend_req_i2c) result(ierr)
        type(iosystem_desc_t), intent(in) :: ios
        integer, intent(in) :: comm_type, fcd, max_pend_req_c2i, max_pend_req_i2c
        logical, intent(in) :: enable_hs_c2i, enable_isend_c2i, enable_hs_i2c, enable_isend_i2c
        logical(c_bool) :: flags(4)
        flags = [enable_hs_c2i, enable_isend_c2i, enable_hs_i2c, enable_isend_i2c]
        ierr = PIOc_set_rearr_opts(ios%iosysid, comm_type, fcd, flags(1), flags(2), max_pend_req_c2i, &
                                   flags(3), flags(4), max_pend_req_i2c)
    end function

    subroutine pio_set_blocksize(blocksize)
        integer, intent(in) :: blocksize
        integer :: ierr
        ierr = PIOc_set_blocksize(blocksize)
    end subroutine

    subroutine pio_set_buffer_size_limit(limit)
        integer(i8), intent(in) :: limit
        integer(i8) :: old
        old = PIOc_set_buffer_size_limit(limit)
    end subroutine

    subroutine handle_by_id(iosysid, method, oldmethod)
        integer, intent(in) :: iosysid, method
        integer, intent(out), optional :: oldmethod
        integer :: old
        old = PIOc_Set_IOSystem_Error_Handling(iosysid, method)
        if (present(oldmethod)) oldmethod = old
    end subroutine

    subroutine handle_by_system(iosystem, method, oldmethod)
        type(iosystem_desc_t), intent(in) :: iosystem
        integer, intent(in) :: method
        integer, intent(out), optional :: oldmethod
        call handle_by_id(iosystem%iosysid, method, oldmethod)
    end subroutine

    subroutine handle_by_file(file, method, oldmethod)
        type(file_desc_t), intent(in) :: file
        integer, intent(in) :: method
        integer, intent(out), optional :: oldmethod
        call handle_by_id(file%iosystem%iosysid, method, oldmethod)
    end subroutine

    integer function pio_strerror(errcode, errmsg) result(ierr)
        integer, intent(in) :: errcode
        character(len=*), intent(out) :: errmsg
        character(len=NAME_BYTES) :: text
        ierr = PIOc_strerror(errcode, text)
        errmsg = from_c(text)
    end function

    !> These three do nothing, as in a ParallelIO that was built without logging.
    subroutine pio_setdebuglevel(level)
        integer, intent(in) :: level
    end subroutine

    integer function set_log_level(log_level)
        integer, intent(in) :: log_level
        set_log_level = PIO_NOERR
    end function

    integer function set_global_log_level(iosys, log_level)
        type(iosystem_desc_t), intent(in) :: iosys
        integer, intent(in) :: log_level
        set_global_log_level = PIO_NOERR
    end function

    subroutine from_map(iosystem, basepiotype, dims, compdof, iodesc, rearr, iostart, iocount)
        type(iosystem_desc_t), intent(in) :: iosystem
        integer, intent(in) :: basepiotype, dims(:)
        integer(i8), intent(in) :: compdof(:)
        type(io_desc_t), intent(inout) :: iodesc
        integer, intent(in), optional :: rearr
        integer(i8), intent(in), optional :: iostart(:), iocount(:)
        if (PIOc_InitDecomp(iosystem%iosysid, basepiotype, size(dims), reversed(dims), size(compdof), compdof, &
                            iodesc%ioid, c_null_ptr, c_null_ptr, c_null_ptr) /= PIO_NOERR) iodesc%ioid = -1
    end subroutine

    subroutine from_short_map(iosystem, basepiotype, dims, compdof, iodesc, rearr, iostart, iocount)
        type(iosystem_desc_t), intent(in) :: iosystem
        integer, intent(in) :: basepiotype, dims(:)
        integer(i4), intent(in) :: compdof(:)
        type(io_desc_t), intent(inout) :: iodesc
        integer, intent(in), optional :: rearr
        integer(i8), intent(in), optional :: iostart(:), iocount(:)
        integer(i8), allocatable :: map(:)
        allocate (map(size(compdof)))
        map(:) = compdof
        call from_map(iosystem, basepiotype, dims, map, iodesc)
    end subroutine

    subroutine from_box(iosystem, basepiotype, dims, compstart, compcount, iodesc)
        type(iosystem_desc_t), intent(in) :: iosystem
        integer, intent(in) :: basepiotype, dims(:)
        integer(i8), intent(in) :: compstart(:), compcount(:)
        type(io_desc_t), intent(out) :: iodesc
        integer :: n
        n = size(dims)
        if (PIOc_InitDecomp_bc(iosystem%iosysid, basepiotype, n, reversed(dims), compstart(n:1:-1) - 1, &
                               compcount(n:1:-1), iodesc%ioid) /= PIO_NOERR) iodesc%ioid = -1
    end subroutine

    subroutine free_by_system(ios, iodesc)
        type(iosystem_desc_t), intent(in) :: ios
        type(io_desc_t), intent(in) :: iodesc
        integer :: ierr
        ierr = PIOc_freedecomp(ios%iosysid, iodesc%ioid)
    end subroutine

    subroutine free_by_file(file, iodesc)
        type(file_desc_t), intent(in) :: file
        type(io_desc_t), intent(in) :: iodesc
        call pio_syncfile(file)
        call free_by_system(file%iosystem, iodesc)
    end subroutine

    integer function pio_get_local_array_size(iodesc)
        type(io_desc_t), intent(in) :: iodesc
        pio_get_local_array_size = PIOc_get_local_array_size(iodesc%ioid)
    end function

    integer function pio_createfile(iosystem, file, iotype, fname, amode_in) result(ierr)
        type(iosystem_desc_t), target :: iosystem
        type(file_desc_t), intent(out) :: file
        integer, value :: iotype
        character(len=*), intent(in) :: fname
        integer, intent(in), optional :: amode_in
        ierr = PIOc_createfile(iosystem%iosysid, file%fh, iotype, to_c(fname), given(amode_in, PIO_CLOBBER))
        file%iosystem => iosystem
    end function

    integer function pio_openfile(iosystem, file, iotype, fname, mode) result(ierr)
        type(iosystem_desc_t), target :: iosystem
        type(file_desc_t), intent(out) :: file
        integer, value :: iotype
        character(len=*), intent(in) :: fname
        integer, intent(in), optional :: mode
        ierr = PIOc_openfile(iosystem%iosysid, file%fh, iotype, to_c(fname), given(mode, PIO_NOWRITE))
        file%iosystem => iosystem
    end function

    logical function pio_file_is_open(file)
        type(file_desc_t), intent(in) :: file
        pio_file_is_open = associated(file%iosystem)
        if (pio_file_is_open) pio_file_is_open = PIOc_File_is_Open(file%fh) == 1
    end function

    subroutine pio_syncfile(file)
        type(file_desc_t), intent(in) :: file
        integer :: ierr
        ierr = PIOc_sync(file%fh)
    end subroutine

    subroutine pio_closefile(file)
        type(file_desc_t) :: file
        integer :: ierr
        ierr = PIOc_closefile(file%fh)
        nullify (file%iosystem)
    end subroutine

    subroutine pio_deletefile(ios, fname, rc)
        type(iosystem_desc_t), intent(in) :: ios
        character(len=*), intent(in) :: fname
        integer, intent(out), optional :: rc
        integer :: ierr
        ierr = PIOc_deletefile(ios%iosysid, to_c(fname))
        if (present(rc)) rc = ierr
    end subroutine

    subroutine pio_setframe(file, vardesc, frame)
        type(file_desc_t), intent(in) :: file
        type(var_desc_t), intent(in) :: vardesc
        integer(i8), intent(in) :: frame
        integer :: ierr
        ierr = PIOc_setframe(file%fh, vardesc%varid - 1, int(frame - 1))
    end subroutine

    subroutine pio_advanceframe(file, vardesc)
        type(file_desc_t), intent(in) :: file
        type(var_desc_t), intent(in) :: vardesc
        integer :: ierr
        ierr = PIOc_advanceframe(file%fh, vardesc%varid - 1)
    end subroutine

    integer function pio_set_chunk_cache(iosysid, iotype, chunk_cache_size, chunk_cache_nelems, &
                                         chunk_cache_preemption) result(ierr)
        integer, intent(in) :: iosysid, iotype
        integer(i8), intent(in) :: chunk_cache_size, chunk_cache_nelems
        real(r4), intent(in) :: chunk_cache_preemption
        ierr = PIOc_set_chunk_cache(iosysid, iotype, chunk_cache_size, chunk_cache_nelems, chunk_cache_preemption)
    end function

    integer function pio_get_chunk_cache(iosysid, iotype, chunk_cache_size, chunk_cache_nelems, &
                                         chunk_cache_preemption) result(ierr)
        integer, intent(in) :: iosysid, iotype
        integer(i8), intent(out) :: chunk_cache_size, chunk_cache_nelems
        real(r4), intent(out) :: chunk_cache_preemption
        ierr = PIOc_get_chunk_cache(iosysid, iotype, chunk_cache_size, chunk_cache_nelems, chunk_cache_preemption)
    end function

end module
