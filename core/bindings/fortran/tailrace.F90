!> Tailrace for Fortran 2018. The procedures are those of tailrace.h, with an optional status last.
module tailrace
    use, intrinsic :: iso_c_binding
    implicit none(type, external)
    private
    public :: tr_init, tr_init_text, tr_finalize, tr_share, tr_reclaim, tr_access, tr_release
    public :: tr_event, tr_expose, tr_import, tr_exchange, tr_begin, tr_end, tr_flush, tr_shape
    public :: tr_last_error, tr_version, tr_text

    integer(c_int), parameter, public :: TR_OK = 0, TR_ERR_STRATEGY = 1, TR_ERR_VALUE = 2, &
        TR_ERR_STATE = 3, TR_ERR_PLUGIN = 4, TR_ERR_IO = 5, TR_ERR_NOT_FOUND = 6, &
        TR_ERR_CORRUPT = 7, TR_ERR_MEMORY = 8
    integer(c_int), parameter, public :: TR_NONE = 0, TR_IN = 1, TR_OUT = 2, TR_INOUT = 3
    integer, parameter :: MAX_DIMS = 32, MAX_BLOCK_DIMS = 7

    type, bind(C), public :: tr_io
        type(c_ptr) :: handle = c_null_ptr !< C's `tr_io *`, for programs in both languages.
    end type

    !> One block of a `type: blocks` variable. Make each with tr_block(array), and share their list.
    type, bind(C), public :: tr_block
        private
        type(c_ptr) :: data = c_null_ptr
        integer(c_int) :: element = 0, rank = 0
        integer(c_int64_t) :: element_bytes = 0
        integer(c_int64_t) :: shape(MAX_BLOCK_DIMS) = 0, strides(MAX_BLOCK_DIMS) = 0
    end type

    !> It refers to `array`, which must stay where it is for as long as the block is used.
    interface tr_block
        type(tr_block) function tr_fortran_block(array) bind(C)
            import
            type(*), intent(inout), target, asynchronous :: array(..)
        end function
    end interface

    ! bind(C) types with one name and the same components are one type. So this is mpi_f08's, and
    ! neither Tailrace nor a program that uses `mpi` needs that module.
    type, bind(C) :: MPI_Comm
        integer(c_int) :: MPI_VAL
    end type

    !> Load a strategy file. `comm` is a variable, which comes back without any server ranks.
    interface tr_init
        module procedure init_path, init_path_f08
    end interface

    !> The same, given the strategy itself.
    interface tr_init_text
        module procedure init_text, init_text_f08
    end interface

    !> Point `buffer` at what is shared or remembered, until tr_release. Lower bounds are 1.
    interface tr_access
        module procedure access_int8, access_int16, access_int32, access_int64, access_logical
        module procedure access_float32, access_float64, access_complex64, access_complex128
        subroutine tr_fortran_access_address(io, name, buffer, mode, status) bind(C)
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            type(c_ptr), intent(out) :: buffer
            integer(c_int), value :: mode
            integer(c_int), intent(out), optional :: status
        end subroutine
    end interface

    ! `asynchronous` makes the compiler refuse a vector subscript, and `intent(inout)` an expression:
    ! for either it would pass a copy that is gone after the call.
    interface
        subroutine tr_share(io, name, buffer, mode, status) bind(C, name="tr_fortran_share")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            type(*), intent(inout), target, asynchronous :: buffer(..)
            integer(c_int), value :: mode
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_expose(io, name, buffer, status) bind(C, name="tr_fortran_expose")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            type(*), intent(in), target, asynchronous :: buffer(..)
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_import(io, name, buffer, status) bind(C, name="tr_fortran_import")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            type(*), intent(inout), target, asynchronous :: buffer(..)
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_exchange(io, name, buffer, status) bind(C, name="tr_fortran_exchange")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            type(*), intent(inout), target, asynchronous :: buffer(..)
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_reclaim(io, name, status) bind(C, name="tr_fortran_reclaim")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_release(io, name, status) bind(C, name="tr_fortran_release")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_event(io, event, status) bind(C, name="tr_fortran_event")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: event
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_begin(io, event, status) bind(C, name="tr_fortran_begin")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: event
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_end(io, status) bind(C, name="tr_fortran_end")
            import
            type(tr_io), intent(in) :: io
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_flush(io, status) bind(C, name="tr_fortran_flush")
            import
            type(tr_io), intent(in) :: io
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine tr_finalize(io, status) bind(C, name="tr_fortran_finalize")
            import
            type(tr_io), intent(inout) :: io
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine c_init(io, strategy, is_text, comm, status) bind(C, name="tr_fortran_init")
            import
            type(tr_io), intent(out) :: io
            character(kind=c_char, len=*), intent(in) :: strategy
            logical(c_bool), value :: is_text
            integer(c_int), intent(inout), optional :: comm
            integer(c_int), intent(out), optional :: status
        end subroutine

        subroutine c_shape(io, name, rank, extents, status) bind(C, name="tr_fortran_shape")
            import
            type(tr_io), intent(in) :: io
            character(kind=c_char, len=*), intent(in) :: name
            integer(c_int), intent(out) :: rank
            integer(c_int64_t), intent(out) :: extents(MAX_DIMS)
            integer(c_int), intent(out), optional :: status
        end subroutine

        type(c_ptr) function c_last_error() bind(C, name="tr_last_error")
            import
        end function

        type(c_ptr) function c_version() bind(C, name="tr_version")
            import
        end function

        integer(c_size_t) function strlen(text) bind(C)
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    subroutine init_path(io, path, comm, status)
        type(tr_io), intent(out) :: io
        character(len=*), intent(in) :: path
        integer(c_int), intent(inout), optional :: comm
        integer(c_int), intent(out), optional :: status
        call c_init(io, path, .false._c_bool, comm, status)
    end subroutine

    subroutine init_path_f08(io, path, comm, status)
        type(tr_io), intent(out) :: io
        character(len=*), intent(in) :: path
        type(MPI_Comm), intent(inout) :: comm
        integer(c_int), intent(out), optional :: status
        call c_init(io, path, .false._c_bool, comm%MPI_VAL, status)
    end subroutine

    subroutine init_text(io, text, comm, status)
        type(tr_io), intent(out) :: io
        character(len=*), intent(in) :: text
        integer(c_int), intent(inout), optional :: comm
        integer(c_int), intent(out), optional :: status
        call c_init(io, text, .true._c_bool, comm, status)
    end subroutine

    subroutine init_text_f08(io, text, comm, status)
        type(tr_io), intent(out) :: io
        character(len=*), intent(in) :: text
        type(MPI_Comm), intent(inout) :: comm
        integer(c_int), intent(out), optional :: status
        call c_init(io, text, .true._c_bool, comm%MPI_VAL, status)
    end subroutine

#define ACCESS access_int8
#define C_ACCESS tr_fortran_access_int8
#define POINTEE integer(c_int8_t)
#include "access.inc"

#define ACCESS access_int16
#define C_ACCESS tr_fortran_access_int16
#define POINTEE integer(c_int16_t)
#include "access.inc"

#define ACCESS access_int32
#define C_ACCESS tr_fortran_access_int32
#define POINTEE integer(c_int32_t)
#include "access.inc"

#define ACCESS access_int64
#define C_ACCESS tr_fortran_access_int64
#define POINTEE integer(c_int64_t)
#include "access.inc"

#define ACCESS access_float32
#define C_ACCESS tr_fortran_access_float32
#define POINTEE real(c_float)
#include "access.inc"

#define ACCESS access_float64
#define C_ACCESS tr_fortran_access_float64
#define POINTEE real(c_double)
#include "access.inc"

#define ACCESS access_complex64
#define C_ACCESS tr_fortran_access_complex64
#define POINTEE complex(c_float_complex)
#include "access.inc"

#define ACCESS access_complex128
#define C_ACCESS tr_fortran_access_complex128
#define POINTEE complex(c_double_complex)
#include "access.inc"

#define ACCESS access_logical
#define C_ACCESS tr_fortran_access_logical
#define POINTEE logical(c_bool)
#include "access.inc"

    !> The shape of what is shared or remembered, or else of what the strategy expects now.
    subroutine tr_shape(io, name, extents, status)
        type(tr_io), intent(in) :: io
        character(len=*), intent(in) :: name
        integer(c_int64_t), allocatable, intent(out) :: extents(:)
        integer(c_int), intent(out), optional :: status
        integer(c_int64_t) :: room(MAX_DIMS)
        integer(c_int) :: rank
        call c_shape(io, name, rank, room, status)
        extents = room(:rank)
    end subroutine

    !> The message of this thread's last failure.
    function tr_last_error() result(message)
        character(len=:), allocatable :: message
        call from_c(c_last_error(), message)
    end function

    function tr_version() result(version)
        character(len=:), allocatable :: version
        call from_c(c_version(), version)
    end function

    !> A string that Tailrace has filled, with blanks in place of its NUL and of what follows.
    elemental function tr_text(stored) result(text)
        character(len=*), intent(in) :: stored
        character(len=len(stored)) :: text
        text = stored(:index(stored//c_null_char, c_null_char) - 1)
    end function

    subroutine from_c(address, text)
        type(c_ptr), intent(in) :: address
        character(len=:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: characters(:)
        call c_f_pointer(address, characters, [strlen(address)])
        allocate (character(len=size(characters)) :: text)
        text = transfer(characters, text)
    end subroutine

end module
