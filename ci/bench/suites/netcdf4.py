"""netCDF-4, beside parallel netCDF."""

from arrays import machine
from fields import romio_hints, smooth_checker, strategy, writer
from frame import Contender, Job, Ratio, Row


def rows(job: Job) -> list[Row]:
    def smooth(label: str, program: str, text: str | None, bits: int, **more: object) -> Contender:
        verify = smooth_checker(job, bits or 23)
        return job.contender(
            label,
            program,
            verify=verify,
            file="out.nc",
            strategy=text,
            ranks=None,
            env=None,
            smooth=1,
            bits=bits,
            **more,
        )

    def ours(bits: int = 0, **more: object) -> Contender:
        keys = "compress: deflate" + (f", precision: {{bits: {bits}}}" if bits else "")
        return smooth(
            "Tailrace", "fields", strategy(1, "netcdf", keys, "float", reads=True), bits, **more
        )

    def peers(label: str, bits: int = 0, **more: object) -> list[Contender]:
        return [
            smooth(label, "fields_netcdf", None, bits, deflate=1, hints=hints, **more)
            for hints in romio_hints(job)[::2]
        ]

    def plain(label: str, hints: str) -> Contender:
        return writer(job, label, "fields_netcdf", ".nc", 1, None, split="fast", hints=hints)

    fastest = writer(job, "Tailrace", "fields", ".nc", 1, strategy(1, "netcdf"), split="fast")
    rounded, quantized = ours(12), peers("netCDF's BitRound", 12)
    return [
        Ratio(
            "Write, fastest axis",
            fastest,
            [plain("parallel netCDF", "")],
            2,
            limit=machine(job, "pwrite"),
        ),
        Ratio("Write with deflate", ours(), peers("parallel netCDF, level 1"), 8),
        Ratio("Read that", ours(mode="read"), peers("parallel netCDF", mode="read"), 3),
        Ratio("Round to 12 bits, with deflate", rounded, quantized, 8),
        Ratio("That file's size", rounded, quantized, 1 / 1.05, figure="bytes"),
    ]
