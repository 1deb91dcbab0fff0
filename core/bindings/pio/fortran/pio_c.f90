!> The C interface, and what crosses between the two languages.
module pio_c
    use, intrinsic :: iso_c_binding
    implicit none(type, external)

    integer, parameter :: NAME_BYTES = 257, MOST_DIMS = 32

    interface
        integer(c_int) function PIOc_Init_Intracomm_from_F90(comm, io_tasks, stride, base, rearranger, options, &
            iosysid) bind(C, name="PIOc_Init_Intracomm_from_F90")
            import
            integer(c_int), value :: comm, io_tasks, stride, base, rearranger
            type(c_ptr), value :: options
            integer(c_int) :: iosysid
        end function
        integer(c_int) function PIOc_init_async_comms_from_F90(world, components, comms, io_comm, rearranger, &
            iosysids) bind(C, name="PIOc_init_async_comms_from_F90")
            import
            integer(c_int), value :: world, components, io_comm, rearranger
            type(c_ptr), value :: comms, iosysids
        end function
        integer(c_int) function PIOc_finalize(iosysid) bind(C, name="PIOc_finalize")
            import
            integer(c_int), value :: iosysid
        end function
        integer(c_int) function PIOc_iosystem_is_active(iosysid, active) bind(C, name="PIOc_iosystem_is_active")
            import
            integer(c_int), value :: iosysid
            logical(c_bool) :: active
        end function
        integer(c_int) function PIOc_get_numiotasks(iosysid, io_tasks) bind(C, name="PIOc_get_numiotasks")
            import
            integer(c_int), value :: iosysid
            integer(c_int) :: io_tasks
        end function
        integer(c_int) function PIOc_iotask_rank(iosysid, rank) bind(C, name="PIOc_iotask_rank")
            import
            integer(c_int), value :: iosysid
            integer(c_int) :: rank
        end function
        integer(c_int) function PIOc_iotype_available(iotype) bind(C, name="PIOc_iotype_available")
            import
            integer(c_int), value :: iotype
        end function
        integer(c_int) function PIOc_set_hint(iosysid, key, text) bind(C, name="PIOc_set_hint")
            import
            integer(c_int), value :: iosysid
            character(c_char), intent(in) :: key(*), text(*)
        end function
        integer(c_int) function PIOc_set_rearr_opts(iosysid, comm_type, fcd, hs_out, isend_out, pending_out, &
            hs_in, isend_in, pending_in) bind(C, name="PIOc_set_rearr_opts")
            import
            integer(c_int), value :: iosysid, comm_type, fcd, pending_out, pending_in
            logical(c_bool), value :: hs_out, isend_out, hs_in, isend_in
        end function
        integer(c_int) function PIOc_set_blocksize(bytes) bind(C, name="PIOc_set_blocksize")
            import
            integer(c_int), value :: bytes
        end function
        integer(c_int) function PIOc_strerror(code, text) bind(C, name="PIOc_strerror")
            import
            integer(c_int), value :: code
            character(c_char) :: text(*)
        end function
        integer(c_int) function PIOc_Set_IOSystem_Error_Handling(iosysid, method) bind(C, &
            name="PIOc_Set_IOSystem_Error_Handling")
            import
            integer(c_int), value :: iosysid, method
        end function
        integer(c_int) function PIOc_InitDecomp(iosysid, xtype, ndims, dims, length, map, ioid, rearranger, &
            iostart, iocount) bind(C, name="PIOc_InitDecomp")
            import
            integer(c_int), value :: iosysid, xtype, ndims, length
            integer(c_int), intent(in) :: dims(*)
            integer(c_int64_t), intent(in) :: map(*)
            integer(c_int) :: ioid
            type(c_ptr), value :: rearranger, iostart, iocount
        end function
        integer(c_int) function PIOc_InitDecomp_bc(iosysid, xtype, ndims, dims, start, count, ioid) bind(C, &
            name="PIOc_InitDecomp_bc")
            import
            integer(c_int), value :: iosysid, xtype, ndims
            integer(c_int), intent(in) :: dims(*)
            integer(c_int64_t), intent(in) :: start(*), count(*)
            integer(c_int) :: ioid
        end function
        integer(c_int) function PIOc_freedecomp(iosysid, ioid) bind(C, name="PIOc_freedecomp")
            import
            integer(c_int), value :: iosysid, ioid
        end function
        integer(c_int) function PIOc_get_local_array_size(ioid) bind(C, name="PIOc_get_local_array_size")
            import
            integer(c_int), value :: ioid
        end function
        integer(c_int) function PIOc_writemap_from_f90(path, ndims, dims, length, map, comm) bind(C, &
            name="PIOc_writemap_from_f90")
            import
            character(c_char), intent(in) :: path(*)
            integer(c_int), value :: ndims, comm
            integer(c_int), intent(in) :: dims(*)
            integer(c_int64_t), value :: length
            integer(c_int64_t), intent(in) :: map(*)
        end function
        integer(c_int) function PIOc_readmap_from_f90(path, ndims, dims, length, map, comm) bind(C, &
            name="PIOc_readmap_from_f90")
            import
            character(c_char), intent(in) :: path(*)
            integer(c_int) :: ndims
            type(c_ptr) :: dims, map
            integer(c_int64_t) :: length
            integer(c_int), value :: comm
        end function
        integer(c_int) function PIOc_write_nc_decomp(iosysid, path, mode, ioid, title, history, fortran_order) &
            bind(C, name="PIOc_write_nc_decomp")
            import
            integer(c_int), value :: iosysid, mode, ioid, fortran_order
            character(c_char), intent(in) :: path(*), title(*), history(*)
        end function
        integer(c_int) function PIOc_createfile(iosysid, ncid, iotype, path, mode) bind(C, &
            name="PIOc_createfile")
            import
            integer(c_int), value :: iosysid, mode
            integer(c_int) :: ncid, iotype
            character(c_char), intent(in) :: path(*)
        end function
        integer(c_int) function PIOc_openfile(iosysid, ncid, iotype, path, mode) bind(C, name="PIOc_openfile")
            import
            integer(c_int), value :: iosysid, mode
            integer(c_int) :: ncid, iotype
            character(c_char), intent(in) :: path(*)
        end function
        integer(c_int) function PIOc_File_is_Open(ncid) bind(C, name="PIOc_File_is_Open")
            import
            integer(c_int), value :: ncid
        end function
        integer(c_int) function PIOc_redef(ncid) bind(C, name="PIOc_redef")
            import
            integer(c_int), value :: ncid
        end function
        integer(c_int) function PIOc_enddef(ncid) bind(C, name="PIOc_enddef")
            import
            integer(c_int), value :: ncid
        end function
        integer(c_int) function PIOc_sync(ncid) bind(C, name="PIOc_sync")
            import
            integer(c_int), value :: ncid
        end function
        integer(c_int) function PIOc_closefile(ncid) bind(C, name="PIOc_closefile")
            import
            integer(c_int), value :: ncid
        end function
        integer(c_int) function PIOc_deletefile(iosysid, path) bind(C, name="PIOc_deletefile")
            import
            integer(c_int), value :: iosysid
            character(c_char), intent(in) :: path(*)
        end function
        integer(c_int) function PIOc_inq(ncid, ndims, nvars, natts, unlimited) bind(C, name="PIOc_inq")
            import
            integer(c_int), value :: ncid
            integer(c_int) :: ndims, nvars, natts, unlimited
        end function
        integer(c_int) function PIOc_set_fill(ncid, mode, old_mode) bind(C, name="PIOc_set_fill")
            import
            integer(c_int), value :: ncid, mode
            integer(c_int) :: old_mode
        end function
        integer(c_int) function PIOc_def_dim(ncid, name, length, dimid) bind(C, name="PIOc_def_dim")
            import
            integer(c_int), value :: ncid
            character(c_char), intent(in) :: name(*)
            integer(c_int64_t), value :: length
            integer(c_int) :: dimid
        end function
        integer(c_int) function PIOc_inq_dim(ncid, dimid, name, length) bind(C, name="PIOc_inq_dim")
            import
            integer(c_int), value :: ncid, dimid
            character(c_char) :: name(*)
            integer(c_int64_t) :: length
        end function
        integer(c_int) function PIOc_inq_dimid(ncid, name, dimid) bind(C, name="PIOc_inq_dimid")
            import
            integer(c_int), value :: ncid
            character(c_char), intent(in) :: name(*)
            integer(c_int) :: dimid
        end function
        integer(c_int) function PIOc_def_var(ncid, name, xtype, ndims, dimids, varid) bind(C, &
            name="PIOc_def_var")
            import
            integer(c_int), value :: ncid, xtype, ndims
            character(c_char), intent(in) :: name(*)
            integer(c_int), intent(in) :: dimids(*)
            integer(c_int) :: varid
        end function
        integer(c_int) function PIOc_inq_var(ncid, varid, name, xtype, ndims, dimids, natts) bind(C, &
            name="PIOc_inq_var")
            import
            integer(c_int), value :: ncid, varid
            character(c_char) :: name(*)
            integer(c_int) :: xtype, ndims, dimids(*)
            type(c_ptr), value :: natts
        end function
        integer(c_int) function PIOc_inq_varid(ncid, name, varid) bind(C, name="PIOc_inq_varid")
            import
            integer(c_int), value :: ncid
            character(c_char), intent(in) :: name(*)
            integer(c_int) :: varid
        end function
        integer(c_int) function PIOc_inq_varnatts(ncid, varid, natts) bind(C, name="PIOc_inq_varnatts")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int) :: natts
        end function
        integer(c_int) function PIOc_def_var_chunking(ncid, varid, storage, chunk) bind(C, &
            name="PIOc_def_var_chunking")
            import
            integer(c_int), value :: ncid, varid, storage
            integer(c_int64_t), intent(in) :: chunk(*)
        end function
        integer(c_int) function PIOc_inq_var_chunking(ncid, varid, storage, chunk) bind(C, &
            name="PIOc_inq_var_chunking")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int) :: storage
            integer(c_int64_t) :: chunk(*)
        end function
        integer(c_int) function PIOc_def_var_deflate(ncid, varid, shuffle, deflate, level) bind(C, &
            name="PIOc_def_var_deflate")
            import
            integer(c_int), value :: ncid, varid, shuffle, deflate, level
        end function
        integer(c_int) function PIOc_inq_var_deflate(ncid, varid, shuffle, deflate, level) bind(C, &
            name="PIOc_inq_var_deflate")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int) :: shuffle, deflate, level
        end function
        integer(c_int) function PIOc_def_var_zstandard(ncid, varid, level) bind(C, &
            name="PIOc_def_var_zstandard")
            import
            integer(c_int), value :: ncid, varid, level
        end function
        integer(c_int) function PIOc_inq_var_zstandard(ncid, varid, has_filter, level) bind(C, &
            name="PIOc_inq_var_zstandard")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int) :: has_filter, level
        end function
        integer(c_int) function PIOc_def_var_bzip2(ncid, varid, level) bind(C, name="PIOc_def_var_bzip2")
            import
            integer(c_int), value :: ncid, varid, level
        end function
        integer(c_int) function PIOc_inq_var_bzip2(ncid, varid, has_filter, level) bind(C, &
            name="PIOc_inq_var_bzip2")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int) :: has_filter, level
        end function
        integer(c_int) function PIOc_def_var_szip(ncid, varid, options, pixels) bind(C, &
            name="PIOc_def_var_szip")
            import
            integer(c_int), value :: ncid, varid, options, pixels
        end function
        integer(c_int) function PIOc_def_var_quantize(ncid, varid, mode, amount) bind(C, &
            name="PIOc_def_var_quantize")
            import
            integer(c_int), value :: ncid, varid, mode, amount
        end function
        integer(c_int) function PIOc_inq_var_quantize(ncid, varid, mode, amount) bind(C, &
            name="PIOc_inq_var_quantize")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int) :: mode, amount
        end function
        integer(c_int) function PIOc_inq_var_filter_ids(ncid, varid, count, filters) bind(C, &
            name="PIOc_inq_var_filter_ids")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int64_t) :: count
            integer(c_int) :: filters(*)
        end function
        integer(c_int) function PIOc_inq_var_filter_info(ncid, varid, filter, count, parameters) bind(C, &
            name="PIOc_inq_var_filter_info")
            import
            integer(c_int), value :: ncid, varid, filter
            integer(c_int64_t) :: count
            integer(c_int) :: parameters(*)
        end function
        integer(c_int) function PIOc_inq_filter_avail(ncid, filter) bind(C, name="PIOc_inq_filter_avail")
            import
            integer(c_int), value :: ncid, filter
        end function
        integer(c_int) function PIOc_set_chunk_cache(iosysid, iotype, bytes, slots, preemption) bind(C, &
            name="PIOc_set_chunk_cache")
            import
            integer(c_int), value :: iosysid, iotype
            integer(c_int64_t), value :: bytes, slots
            real(c_float), value :: preemption
        end function
        integer(c_int) function PIOc_get_chunk_cache(iosysid, iotype, bytes, slots, preemption) bind(C, &
            name="PIOc_get_chunk_cache")
            import
            integer(c_int), value :: iosysid, iotype
            integer(c_int64_t) :: bytes, slots
            real(c_float) :: preemption
        end function
        integer(c_int) function PIOc_set_var_chunk_cache(ncid, varid, bytes, slots, preemption) bind(C, &
            name="PIOc_set_var_chunk_cache")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int64_t), value :: bytes, slots
            real(c_float), value :: preemption
        end function
        integer(c_int) function PIOc_get_var_chunk_cache(ncid, varid, bytes, slots, preemption) bind(C, &
            name="PIOc_get_var_chunk_cache")
            import
            integer(c_int), value :: ncid, varid
            integer(c_int64_t) :: bytes, slots
            real(c_float) :: preemption
        end function
        integer(c_int) function PIOc_inq_att(ncid, varid, name, xtype, length) bind(C, name="PIOc_inq_att")
            import
            integer(c_int), value :: ncid, varid
            character(c_char), intent(in) :: name(*)
            integer(c_int) :: xtype
            integer(c_int64_t) :: length
        end function
        integer(c_int) function PIOc_inq_attname(ncid, varid, number, name) bind(C, name="PIOc_inq_attname")
            import
            integer(c_int), value :: ncid, varid, number
            character(c_char) :: name(*)
        end function
        integer(c_int) function PIOc_setframe(ncid, varid, frame) bind(C, name="PIOc_setframe")
            import
            integer(c_int), value :: ncid, varid, frame
        end function
        integer(c_int) function PIOc_advanceframe(ncid, varid) bind(C, name="PIOc_advanceframe")
            import
            integer(c_int), value :: ncid, varid
        end function
        integer(c_int) function PIOc_write_darray(ncid, varid, ioid, length, array, fill) bind(C, &
            name="PIOc_write_darray")
            import
            integer(c_int), value :: ncid, varid, ioid
            integer(c_int64_t), value :: length
            type(c_ptr), value :: array, fill
        end function
        integer(c_int) function pio_fortran_put_att(ncid, varid, name, xtype, length, values) bind(C, &
            name="pio_fortran_put_att")
            import
            integer(c_int), value :: ncid, varid, xtype
            character(c_char), intent(in) :: name(*)
            integer(c_int64_t), value :: length
            type(c_ptr), value :: values
        end function
        integer(c_int) function pio_fortran_get_att(ncid, varid, name, xtype, room, values) bind(C, &
            name="pio_fortran_get_att")
            import
            integer(c_int), value :: ncid, varid, xtype
            character(c_char), intent(in) :: name(*)
            integer(c_int64_t), value :: room
            type(c_ptr), value :: values
        end function
        integer(c_int) function pio_fortran_transfer(ncid, varid, writing, given, start, count, xtype, length, &
            room, values) bind(C, name="pio_fortran_transfer")
            import
            integer(c_int), value :: ncid, varid, given, xtype
            logical(c_bool), value :: writing
            integer(c_int), intent(in) :: start(*), count(*)
            integer(c_int64_t), value :: length, room
            type(c_ptr), value :: values
        end function
        integer(c_int) function pio_fortran_read_map(iosysid, path, ioid, title, history, fortran_order) bind(C, &
            name="pio_fortran_read_map")
            import
            integer(c_int), value :: iosysid
            character(c_char), intent(in) :: path(*)
            integer(c_int) :: ioid, fortran_order
            character(c_char) :: title(*), history(*)
        end function
        integer(c_int) function pio_fortran_get_fill(ncid, varid, no_fill, xtype, fill) bind(C)
            import
            integer(c_int), value :: ncid, varid, xtype
            integer(c_int) :: no_fill
            type(c_ptr), value :: fill
        end function
        integer(c_int) function pio_fortran_read_darray(ncid, varid, ioid, xtype, room, array) bind(C)
            import
            integer(c_int), value :: ncid, varid, ioid, xtype
            integer(c_int64_t), value :: room
            type(c_ptr), value :: array
        end function
        integer(c_int64_t) function PIOc_set_buffer_size_limit(bytes) bind(C, name="PIOc_set_buffer_size_limit")
            import
            integer(c_int64_t), value :: bytes
        end function
    end interface

contains

    function to_c(text)
        character(len=*), intent(in) :: text
        character(len=len_trim(text) + 1) :: to_c
        to_c = trim(text)//c_null_char
    end function

    function from_c(text)
        character(len=*), intent(in) :: text
        character(len=len(text)) :: from_c
        from_c = text(:index(text//c_null_char, c_null_char) - 1)
    end function

    !> Dimensions in the other language's order.
    function reversed(list)
        integer, intent(in) :: list(:)
        integer :: reversed(size(list))
        reversed = list(size(list):1:-1)
    end function

    integer function given(value, otherwise)
        integer, intent(in), optional :: value
        integer, intent(in) :: otherwise
        given = otherwise
        if (present(value)) given = value
    end function

end module
