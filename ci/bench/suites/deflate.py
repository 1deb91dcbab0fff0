"""Shuffle and deflate of a smooth field of floats with noise, in HDF5."""

from fields import romio_hints, smooth_checker, strategy
from frame import Job, Ratio, Row


def rows(job: Job) -> list[Row]:
    verify = smooth_checker(job)
    text = strategy(1, "hdf5", "compress: deflate", "float", reads=True)
    ours = job.contender("Tailrace", "fields", verify=verify, strategy=text, smooth=1)
    peers = [
        job.contender(
            "HDF5's filter, level 1", "fields_hdf5", verify=verify, smooth=1, deflate=1, hints=hints
        )
        for hints in romio_hints(job)[::2]
    ]
    read = job.contender("Tailrace", "fields", verify=verify, strategy=text, smooth=1, mode="read")
    peer_read = job.contender(
        "collective HDF5", "fields_hdf5", verify=verify, smooth=1, deflate=1, mode="read"
    )
    return [
        Ratio("Write", ours, peers, 8),
        Ratio("Read", read, [peer_read], 4),
        Ratio("The file's size", ours, peers, 1 / 1.05, figure="bytes"),
    ]
