!> ParallelIO's kinds, types and constants.
module pio_kinds
    use, intrinsic :: iso_fortran_env, only: int16, int32, int64, real32, real64
    implicit none
    private
    integer, parameter, public :: i2 = int16, i4 = int32, i8 = int64, r4 = real32, r8 = real64
    integer, parameter, public :: int_kind = kind(0), log_kind = kind(.true.), char_len = 360
    integer, parameter, public :: PIO_OFFSET_KIND = int64
end module

module pio_types
    use, intrinsic :: iso_c_binding, only: c_bool, c_int
    implicit none
    private :: c_bool, c_int

    type :: iosystem_desc_t
        integer(c_int) :: iosysid = -1
    end type

    type :: file_desc_t
        integer(c_int) :: fh = -1
        type(iosystem_desc_t), pointer :: iosystem => null()
    end type

    ! These two have no initial values, since programs keep them in common blocks and unions.
    type :: io_desc_t
        integer(c_int) :: ioid
    end type

    type :: var_desc_t
        integer(c_int) :: varid, ncid
    end type

    type, bind(C) :: pio_rearr_comm_fc_opt_t
        logical(c_bool) :: enable_hs, enable_isend
        integer(c_int) :: max_pend_req
    end type

    type, bind(C) :: pio_rearr_opt_t
        integer(c_int) :: comm_type, fcd
        type(pio_rearr_comm_fc_opt_t) :: comm_fc_opts_comp2io, comm_fc_opts_io2comp
    end type

    integer, parameter :: PIO_IOTYPE_PNETCDF = 1, PIO_IOTYPE_NETCDF = 2
    integer, parameter :: PIO_IOTYPE_NETCDF4C = 3, PIO_IOTYPE_NETCDF4P = 4
    integer, parameter :: IOTYPE_PNETCDF = PIO_IOTYPE_PNETCDF, IOTYPE_NETCDF = PIO_IOTYPE_NETCDF
    integer, parameter :: PIO_REARR_BOX = 1, PIO_REARR_SUBSET = 2
    integer, parameter :: PIO_REARR_COMM_P2P = 0, PIO_REARR_COMM_COLL = 1
    integer, parameter :: PIO_REARR_COMM_FC_2D_ENABLE = 0, PIO_REARR_COMM_FC_1D_COMP2IO = 1
    integer, parameter :: PIO_REARR_COMM_FC_1D_IO2COMP = 2, PIO_REARR_COMM_FC_2D_DISABLE = 3
    integer, parameter :: PIO_REARR_COMM_UNLIMITED_PEND_REQ = -1, PIO_NUM_OST = 16
    integer, parameter :: PIO_INTERNAL_ERROR = -51, PIO_BCAST_ERROR = -52, PIO_RETURN_ERROR = -53
    integer, parameter :: PIO_NOERR = 0, PIO_DEFAULT = -1, PIO_GLOBAL = 0, PIO_UNLIMITED = 0
    integer, parameter :: PIO_CHAR = 2, PIO_SHORT = 3, PIO_INT = 4, PIO_REAL = 5, PIO_DOUBLE = 6
    integer, parameter :: PIO_NOWRITE = 0, PIO_WRITE = 1, PIO_CLOBBER = 0, PIO_NOCLOBBER = 4
    integer, parameter :: PIO_64BIT_DATA = 32, PIO_64BIT_OFFSET = 512, PIO_FILL = 0, PIO_NOFILL = 256
    integer, parameter :: PIO_MAX_NAME = 256, PIO_MAX_VAR_DIMS = 6
    integer, parameter :: PIO_NOQUANTIZE = 0, PIO_QUANTIZE_BITGROOM = 1
    integer, parameter :: PIO_QUANTIZE_GRANULARBR = 2, PIO_QUANTIZE_BITROUND = 3
    integer, parameter :: PIO_FILL_INT = -2147483647
    real(kind(0e0)), parameter :: PIO_FILL_FLOAT = 9.9692099683868690e36
    real(kind(0d0)), parameter :: PIO_FILL_DOUBLE = 9.9692099683868690d36
end module
