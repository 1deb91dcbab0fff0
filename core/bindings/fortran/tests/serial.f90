!> Runs the case that its argument names, on strategy.yaml; test_fortran.py reads the files.
program serial
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
    use checks
    implicit none(type, external)
    type, bind(C) :: gauge
        integer(c_int32_t) :: id
        real(c_double) :: level
    end type
    character(len=64) :: which, path = "strategy.yaml"

    call get_command_argument(1, which)
    call tr_init(io, path, status=status); call ok()
    select case (which)
    case ("types"); call types()
    case ("sections"); call sections()
    case ("expressions"); call expressions()
    case ("temporaries"); call temporaries()
    case ("text"); call text()
    case ("contradictions"); call contradictions()
    case ("addresses"); call addresses()
    case ("states"); call states()
    case default; error stop "no such case"
    end select
    call tr_finalize(io, status); call ok()

contains

    subroutine put(name, value)
        character(len=*), intent(in) :: name
        type(*), intent(in), target :: value(..)
        call tr_expose(io, name, value, status); call ok()
    end subroutine

    subroutine types()
        integer :: i
        integer, target :: deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3)
        real(real128), target :: quad(2) = [1, -2]
        deep = reshape([(i, i=1, 6)], shape(deep))
        call tr_begin(io, "save")
        call put("i1", [-1_int8, 2_int8]); call put("i2", [-1_int16, 2_int16])
        call put("i4", [-1_int32, 2_int32]); call put("i8", [-1_int64, 2_int64**40])
        call put("r4", [0.5_real32, -2.0_real32]); call put("r8", [0.1_real64, -2.0_real64])
        call put("c4", (1.0_real32, -2.0_real32)); call put("c8", (0.1_real64, -2.0_real64))
        call put("l1", [.true._c_bool, .false._c_bool]); call put("l4", [.true., .false.])
        call put("count", 7_c_size_t)
        call put("gauges", [gauge(1, 0.5), gauge(2, 1.5)])
        call put("deep", deep)
        call put("quad", quad)
        call put("undeclared", gauge(3, 0))
        call tr_end(io, status); call ok()
    end subroutine

    !> Each section is shared in one call and written in another.
    subroutine sections()
        real(real64), target :: a(8, 60), back(8, 60)
        type(gauge), target :: gauges(300)
        complex(real64), target :: z(300)
        integer :: i, j
        a = reshape([((100*j + i, i=1, 8), j=1, 60)], shape(a))
        gauges = [(gauge(i, i/2d0), i=1, 300)]
        z = [(cmplx(i, -i, real64), i=1, 300)]
        call tr_share(io, "odd", a(1:8:2, :), TR_OUT, status); call ok()
        call tr_share(io, "reversed", a(8:1:-1, 60:1:-3), TR_OUT, status); call ok()
        call tr_share(io, "row", a(3, :), TR_OUT, status); call ok()
        call tr_share(io, "flat", a(2, :), TR_OUT, status); call ok()
        call tr_share(io, "inner", a(2:7, 2:5), TR_OUT, status); call ok()
        call tr_share(io, "levels", gauges%level, TR_OUT, status); call ok()
        call tr_share(io, "imaginary", z%im, TR_OUT, status); call ok()
        call tr_share(io, "empty", a(:, 5:2), TR_OUT, status); call ok()
        call tr_expose(io, "kept", a(1, 1:5:2), status); call ok()
        call share_assumed_size(a)
        call trample()
        call tr_event(io, "save", status); call ok()
        call tr_reclaim(io, "odd"); call tr_reclaim(io, "reversed"); call tr_reclaim(io, "row")
        call tr_reclaim(io, "flat"); call tr_reclaim(io, "inner"); call tr_reclaim(io, "levels")
        call tr_reclaim(io, "imaginary"); call tr_reclaim(io, "empty"); call tr_reclaim(io, "whole")

        back = -1
        gauges = gauge(-1, -1)
        call tr_begin(io, "load")
        call tr_import(io, "odd", back(2:8:2, :))
        call tr_import(io, "levels", gauges%level)
        call tr_end(io, status); call ok()
        call check(all(back(2:8:2, :) == a(1:8:2, :)) .and. all(back(1:8:2, :) == -1), "section")
        call check(all(gauges%level == [(i/2d0, i=1, 300)]) .and. all(gauges%id == -1), "component")
    end subroutine

    subroutine share_assumed_size(a)
        real(real64), intent(inout), target :: a(8, *)
        call tr_share(io, "whole", a, TR_OUT, status); call ok()
    end subroutine

    subroutine expressions()
        integer, allocatable :: a(:, :)
        integer :: step
        allocate (a(3, 5), source=2)
        step = command_argument_count()
        call tr_begin(io, "save")
        call tr_expose(io, "next", step + 1)
        call tr_expose(io, "extents", shape(a))
        call tr_expose(io, "doubled", 2*a(1, :)*step)
        call tr_expose(io, "label", trim(which)//"!")
        call trample()
        call tr_end(io, status); call ok()
    end subroutine

    !> The sizes lie in each of malloc's ranges. At the later steps it reuses what it has freed.
    subroutine temporaries()
        real(real64), allocatable, target :: small(:), middle(:), large(:), square(:, :), vast(:)
        type(c_ptr) :: address
        integer :: i, step
        allocate (small(129), middle(5000), large(100000), square(20, 30))
        square = reshape([(i, i=1, 600)], shape(square))
        do step = 1, 3
            small = step; middle = step; large = step
            call tr_begin(io, "save")
            call tr_expose(io, "variable", middle)
            call tr_access(io, "variable", address, TR_IN, status); call ok()
            if (step > 1) call check(c_associated(address, c_loc(middle)), "a variable in place")
            call tr_release(io, "variable")
            call tr_expose(io, "kept", 2*middle)
            call tr_expose(io, "small", 3*small)
            call tr_expose(io, "turned", transpose(scaled(square, step)))
            call tr_expose(io, "middle", 4*middle)
            call tr_expose(io, "large", 5*large)
            if (step == 3) call trample()
            call tr_end(io, status); call ok()
        end do

        allocate (vast(2**23 + 1), source=1d0)
        call tr_begin(io, "nothing")
        call tr_expose(io, "large", vast)
        call tr_access(io, "large", address, TR_IN, status); call ok()
        call check(c_associated(address, c_loc(vast)), "over 64 MiB in place")
        call tr_release(io, "large")
        call tr_end(io, status); call ok()
        call tr_begin(io, "save")
        call tr_expose(io, "large", 2*vast)
        call tr_end(io, status); call fails(TR_ERR_VALUE, "assign it to a variable")
    end subroutine

    function scaled(values, factor)
        real(real64), intent(in) :: values(:, :)
        integer, intent(in) :: factor
        real(real64), allocatable :: scaled(:, :)
        scaled = factor*values
    end function

    subroutine text()
        character(len=40) :: run = "delta"
        character(len=8) :: sized
        character(len=3), target :: codes(2) = ["abc", "de "]
        call put("run", run)
        call tr_begin(io, "save")
        call put("sized", run); call put("chars", run); call put("open", run)
        call tr_expose(io, "none", "")
        call put("codes", codes); call put("grid", codes)
        call tr_end(io, status); call ok()
        sized = "xxxxxxxx"
        call tr_import(io, "sized", sized, status); call ok()
        call check(tr_text(sized) == "delta", "text that is read")
        call tr_expose(io, "sized", "far too long", status)
        call fails(TR_ERR_VALUE, "the text has 12 bytes, but the strategy has room for 8")
    end subroutine

    subroutine contradictions()
        real(real64) :: right(4, 3) = 1, turned(3, 4) = 1, larger(5, 3) = 1, cube(2, 2, 3) = 1
        type(gauge) :: gauges(4, 3) = gauge(1, 1)
        call tr_expose(io, "field", real(right, real32), status)
        call fails(TR_ERR_VALUE, "'field': the buffer holds float, but the strategy says double")
        call tr_expose(io, "field", int(right, int64), status); call fails(TR_ERR_VALUE, "int64")
        call tr_expose(io, "field", gauges, status); call fails(TR_ERR_VALUE, "record")
        call tr_expose(io, "field", "text", status); call fails(TR_ERR_VALUE, "string")
        call tr_expose(io, "field", larger, status)
        call fails(TR_ERR_VALUE, "the buffer is (5, 3), but the strategy says (4, 3)")
        call tr_expose(io, "field", turned, status); call fails(TR_ERR_VALUE, "`order: F`")
        call tr_expose(io, "field", cube, status); call fails(TR_ERR_VALUE, "(2, 2, 3)")
        call tr_expose(io, "field", right(1, 1), status); call fails(TR_ERR_VALUE, "a scalar")
        call tr_expose(io, "wave", 1.0_real128, status); call fails(TR_ERR_VALUE, "complex128")
        call tr_expose(io, "pair", gauges(1, 1), status); call fails(TR_ERR_VALUE, "16 bytes")
        call tr_expose(io, "step", 1_int64, status); call fails(TR_ERR_VALUE, "int32")
        call tr_expose(io, "step", .true., status); call fails(TR_ERR_VALUE, "int32")
    end subroutine

    subroutine addresses()
        real(real64), allocatable, target :: a(:, :)
        real(real64), pointer :: p(:, :) => null(), line(:) => null()
        real(real32), pointer :: single(:, :) => null()
        integer, pointer :: n => null()
        integer(int64), allocatable :: extents(:)
        type(c_ptr) :: address
        call tr_expose(io, "n", 30)
        call tr_shape(io, "field", extents, status); call ok()
        call check(all(extents == [30, 20]), "the expected shape")
        allocate (a(0:29, -5:14), source=1d0)

        call tr_begin(io, "nothing")
        call tr_expose(io, "field", a)
        call tr_access(io, "field", address, TR_IN, status); call ok()
        call check(c_associated(address, c_loc(a)), "tr_expose lends the array itself")
        call tr_release(io, "field")
        call tr_end(io)

        call tr_share(io, "part", a(1::3, 14:0:-2), TR_INOUT, status); call ok()
        call tr_access(io, "part", p, TR_INOUT, status); call ok()
        call check(associated(p, a(1::3, 14:0:-2)) .and. all(lbound(p) == 1), "the section itself")
        p(2, 3) = 7
        call check(a(4, 10) == 7 .and. count(a /= 1) == 1, "a write through the pointer")
        call tr_release(io, "part")
        call tr_access(io, "part", single, TR_IN, status); call fails(TR_ERR_VALUE, "for float")
        call tr_access(io, "part", line, TR_IN, status); call fails(TR_ERR_VALUE, "has rank 2")
        call check(.not. associated(line), "a pointer after a failure")
        call tr_release(io, "part", status); call ok() ! Must not free the array.
        call tr_release(io, "part", status); call fails(TR_ERR_STATE, "not shared")

        call tr_access(io, "n", n, TR_IN, status); call ok()
        call check(n == 30, "remembered metadata")
        call tr_release(io, "n")
    end subroutine

    subroutine states()
        type(tr_io) :: other
        call tr_event(other, "early", status); call fails(TR_ERR_STATE, "tr_init")
        call tr_init(other, "absent.yaml", status=status); call fails(TR_ERR_STRATEGY, "absent.yaml")
        call tr_init_text(other, "data: {x: dubble}", status=status)
        call fails(TR_ERR_STRATEGY, "double")
        call tr_init_text(other, "data: {x: double}", status=status); call ok()
        call tr_end(other) ! Without a status the failure is logged, and the program goes on.
        call tr_flush(other, status); call ok()
        call tr_finalize(other, status); call ok()
        call tr_finalize(other, status); call fails(TR_ERR_STATE, "needs a handle")
        print "(a)", tr_version()
    end subroutine

end program
