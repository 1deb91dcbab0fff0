!> Blocks as adaptive codes keep them: allocated one by one, or as sections of one array.
program blocks
    use checks
    implicit none(type, external)
    type :: patch
        double precision, allocatable :: u(:, :)
    end type
    type(patch), target :: patches(2)
    type(tr_block) :: list(2)
    double precision, target :: whole(6, 4), unknowns(3, 0:4, 0:3, 5)
    integer :: i, lo(2, 5), extent(2, 5)

    whole = reshape([(i, i=1, 24)], [6, 4])
    call tr_init(io, "strategy.yaml", status=status); call ok()
    lo(:, :2) = reshape([0, 0, 2, 0], [2, 2])
    extent(:, :2) = reshape([2, 4, 4, 4], [2, 2])
    do i = 1, 2
        allocate (patches(i)%u(0:extent(1, i) + 1, 0:extent(2, i) + 1), source=-1d0)
        patches(i)%u(1:extent(1, i), 1:4) = whole(lo(1, i) + 1:lo(1, i) + extent(1, i), :)
        list(i) = tr_block(patches(i)%u)
    end do
    call place(2)
    call tr_begin(io, "save")
    call tr_expose(io, "u", list)
    call tr_end(io, status); call ok()

    list(2) = tr_block(patches(2)%u(:, 1:))
    call tr_begin(io, "save")
    call tr_expose(io, "u", list)
    call tr_end(io, status); call fails(TR_ERR_VALUE, "block 1 of rank 0")

    lo(:, :3) = reshape([3, 2, 0, 0, 1, 1], [2, 3])
    extent(1, :) = 3
    extent(2, :) = 2
    unknowns = 0
    call place(3)
    call tr_begin(io, "load")
    call tr_import(io, "u", unknowns(2, :, :, :3))
    call tr_end(io, status); call ok()
    do i = 1, 3
        call check(all(unknowns(2, 1:3, 1:2, i) == &
                       whole(lo(1, i) + 1:lo(1, i) + 3, lo(2, i) + 1:lo(2, i) + 2)), "a block")
    end do
    call check(count(unknowns /= 0) == 18, "nothing but the blocks")
    call tr_finalize(io, status); call ok()
    deallocate (patches(1)%u, patches(2)%u)

contains

    subroutine place(count)
        integer, intent(in) :: count
        call tr_expose(io, "n", count)
        call tr_expose(io, "lo", lo)
        call tr_expose(io, "extent", extent)
    end subroutine

end program
