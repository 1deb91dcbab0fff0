!> climate STRATEGY DAYS [FATAL_DAY]: an ensemble of two planets, each on half of the ranks.
!>
!> The program knows nothing of calendars, means or files. On FATAL_DAY it is killed, as by a
!> scheduler.
program climate
    use, intrinsic :: iso_c_binding, only: c_int
    use, intrinsic :: iso_fortran_env, only: error_unit, output_unit, real64
    use mpi_f08
    use tailrace
    use planets
    implicit none(type, external)
    interface
        integer(c_int) function raise(signal) bind(C)
            import :: c_int
            integer(c_int), value :: signal
        end function
    end interface
    integer(c_int), parameter :: SIGKILL = 9
    type(tr_io) :: io
    type(MPI_Comm) :: comm
    type(planet), target :: p
    real(real64), allocatable, target :: sea(:, :)
    integer, target :: step
    integer :: days, fatal_day, member, rank, ranks, status
    character(len=4096) :: strategy

    call get_command_argument(1, strategy)
    days = number(2)
    fatal_day = number(3)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    if (days < 0 .or. ranks < 2 .or. ranks > 2*N_LAT) then
        if (rank == 0) write (error_unit, "(a, i0, a)") &
            "usage: climate STRATEGY DAYS [FATAL_DAY], on 2 to ", 2*N_LAT, " ranks"
        call leave(2)
    end if

    member = 1 + 2*rank/ranks
    call MPI_Comm_split(MPI_COMM_WORLD, member, rank, comm)
    call tr_init(io, strategy, comm, status)
    if (status /= TR_OK) call leave(1)
    call MPI_Comm_rank(comm, rank)
    p = planet_make(comm, member)
    sea = planet_sea(p)
    call tr_expose(io, "member", member)
    call tr_expose(io, "first", p%first)
    call tr_expose(io, "rows", p%rows)

    step = 0
    call offer("restart")
    if (rank == 0) print "(a, i0, a, i0)", "member ", member, " starts after step ", step
    flush (output_unit)
    do while (step < days*STEPS_A_DAY)
        if (step == fatal_day*STEPS_A_DAY) then
            call MPI_Barrier(MPI_COMM_WORLD)
            status = raise(SIGKILL)
        end if
        step = step + 1
        call planet_step(p, step)
        sea = planet_sea(p)
        call offer("step_done")
    end do

    call tr_finalize(io, status)
    call MPI_Comm_free(comm)
    call leave(merge(0, 1, status == TR_OK))

contains

    !> Raise `event` with the state shared in both directions: the strategy may save or restore it.
    subroutine offer(event)
        character(len=*), intent(in) :: event
        call tr_begin(io, event)
        call tr_exchange(io, "step", step)
        call tr_exchange(io, "temperature", p%temperature(:, 1:p%rows))
        call tr_expose(io, "sea", sea)
        call tr_expose(io, "lon", p%lon)
        call tr_expose(io, "lat", p%lat)
        call tr_end(io)
    end subroutine

    subroutine leave(code)
        integer, intent(in) :: code
        call MPI_Finalize()
        stop code, quiet = .true.
    end subroutine

    !> A command-line argument; -1 if it is absent or not a number.
    integer function number(position)
        integer, intent(in) :: position
        character(len=32) :: text
        integer :: failure
        call get_command_argument(position, text)
        read (text, *, iostat=failure) number
        if (failure /= 0) number = -1
    end function

end program
