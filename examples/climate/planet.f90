!> The surface temperature of a planet with two continents, days, seasons and weather. No I/O here.
!>
!> The latitudes are split over the ranks, with one ghost row a side. No result depends on the split.
module planets
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi_f08
    implicit none(type, external)
    private
    public :: planet_make, planet_step, planet_sea

    integer, parameter, public :: N_LON = 72, N_LAT = 36, STEPS_A_DAY = 8
    real(real64), parameter, public :: MISSING = 1d20
    real(real64), parameter :: PI = acos(-1d0), RADIAN = PI/180

    type, public :: planet
        type(MPI_Comm) :: comm
        integer :: member, first, rows, south, north
        real(real64), allocatable :: lon(:), lat(:), temperature(:, :)
        logical, allocatable :: land(:, :)
    end type

contains

    function planet_make(comm, member) result(p)
        type(MPI_Comm), intent(in) :: comm
        integer, intent(in) :: member
        type(planet) :: p
        integer :: rank, ranks, i, j
        call MPI_Comm_rank(comm, rank)
        call MPI_Comm_size(comm, ranks)
        p%comm = comm
        p%member = member
        p%first = N_LAT*rank/ranks
        p%rows = N_LAT*(rank + 1)/ranks - p%first
        p%south = merge(MPI_PROC_NULL, rank - 1, rank == 0)
        p%north = merge(MPI_PROC_NULL, rank + 1, rank == ranks - 1)
        allocate (p%lon, source=[((i - 0.5d0)*360/N_LON, i=1, N_LON)])
        allocate (p%lat, source=[((p%first + j - 0.5d0)*180/N_LAT - 90, j=1, p%rows)])
        allocate (p%land(N_LON, p%rows), p%temperature(N_LON, 0:p%rows + 1))
        do j = 1, p%rows
            p%land(:, j) = ((p%lon - 90)/60)**2 + ((p%lat(j) - 40)/28)**2 < 1 &
                           .or. ((p%lon - 260)/25)**2 + ((p%lat(j) + 5)/50)**2 < 1
            p%temperature(:, j) = 262 + 38*cos(p%lat(j)*RADIAN)
        end do
    end function

    !> Between -1 and 1, and the same whichever rank asks.
    elemental real(real64) function weather(member, day, i, j)
        integer, intent(in) :: member, day, i, j
        integer(int64) :: seed
        seed = mod(7919_int64*member + 104729_int64*day + 613*(i/6) + 15485_int64*(j/4), 65521_int64)
        weather = real(mod(seed*seed*seed, 65521_int64), real64)/32760 - 1
    end function

    !> Heat spreads, and each cell follows the sun: the land in hours, and the sea in weeks.
    subroutine planet_step(p, step)
        type(planet), intent(inout) :: p
        integer, intent(in) :: step
        real(real64) :: old(0:N_LON + 1, 0:p%rows + 1), days, tilt, sun, forced, spread
        integer :: i, j
        associate (t => p%temperature, n => p%rows)
            t(:, 0) = t(:, 1)
            t(:, n + 1) = t(:, n)
            call MPI_Sendrecv(t(:, n), N_LON, MPI_DOUBLE_PRECISION, p%north, 0, t(:, 0), N_LON, &
                              MPI_DOUBLE_PRECISION, p%south, 0, p%comm, MPI_STATUS_IGNORE)
            call MPI_Sendrecv(t(:, 1), N_LON, MPI_DOUBLE_PRECISION, p%south, 0, t(:, n + 1), N_LON, &
                              MPI_DOUBLE_PRECISION, p%north, 0, p%comm, MPI_STATUS_IGNORE)
            old = t([N_LON, (i, i=1, N_LON), 1], :)
            days = real(step, real64)/STEPS_A_DAY
            tilt = -23.4d0*cos(2*PI*(days + 10)/365)
            do j = 1, n
                do i = 1, N_LON
                    sun = cos(2*PI*days + p%lon(i)*RADIAN - PI)
                    forced = 262 + 38*cos((p%lat(j) - tilt)*RADIAN) + 10*sun &
                             + 8*weather(p%member, step/STEPS_A_DAY, i, p%first + j)
                    spread = (old(i - 1, j) + old(i + 1, j)) + (old(i, j - 1) + old(i, j + 1))
                    t(i, j) = old(i, j) + merge(0.3d0, 0.004d0, p%land(i, j))*(forced - old(i, j)) &
                              + 0.02d0*(spread - 4*old(i, j))
                end do
            end do
        end associate
    end subroutine

    !> The temperature of the sea, with MISSING on land.
    function planet_sea(p) result(sea)
        type(planet), intent(in) :: p
        real(real64) :: sea(N_LON, p%rows)
        sea = merge(MISSING, p%temperature(:, 1:p%rows), p%land)
    end function

end module
