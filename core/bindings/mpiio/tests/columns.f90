!> Each of two ranks writes every other pair of integers, through both of MPI's Fortran modules.
subroutine through_mpi(values, rank)
    use mpi
    implicit none
    integer, intent(in) :: values(50000), rank
    integer :: file, pairs, ierr

    call MPI_Type_vector(25000, 2, 4, MPI_INTEGER, pairs, ierr)
    call MPI_Type_commit(pairs, ierr)
    call MPI_File_open(MPI_COMM_WORLD, "old.bin", MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, ierr)
    call MPI_File_set_view(file, 8_MPI_OFFSET_KIND*rank, MPI_INTEGER, pairs, "native", MPI_INFO_NULL, ierr)
    call MPI_File_write_all(file, values, size(values), MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
    call MPI_File_close(file, ierr)
end subroutine

program columns
    use mpi_f08
    implicit none
    external :: through_mpi
    type(MPI_File) :: file
    type(MPI_Datatype) :: pairs
    integer, save :: values(50000)
    integer :: rank, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    do i = 0, size(values) - 1
        values(i + 1) = 2*i - mod(i, 2) + 2*rank
    end do
    call MPI_Type_vector(25000, 2, 4, MPI_INTEGER, pairs)
    call MPI_Type_commit(pairs)
    call MPI_File_open(MPI_COMM_WORLD, "new.bin", MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 8_MPI_OFFSET_KIND*rank, MPI_INTEGER, pairs, "native", MPI_INFO_NULL)
    call MPI_File_write_all(file, values, size(values), MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_close(file)
    call through_mpi(values, rank)
    call MPI_Finalize()
end program
