"""For each rule: a case where it fires, and the nearest one where it must not.

The second case lists only what differs from the first. The site and the job default to those of
strategies.py: 48 OSTs, and 64 GiB from 64 nodes of 16 ranks.
"""

from strategies import DATA, DISK, GIB, MIB, checkpoint, job, site, stream

ONE_STRIPE = {"default_layout": [{"stripe_count": 1, "stripe_size": "1MiB"}]}
POOLS = {"pools": [{"name": "flash", "osts": 4}, {"name": "disk"}]}
PROGRESSIVE = {"default_layout": [{"end": "1GiB", "stripe_count": 1}, {"stripe_count": 8}]}
INHERIT = {"advice": {"shared_file": [{"stripe_count": "inherit"}]}}
LOCAL = "local: {dir: /local/c}"
BOTH = LOCAL + ", global: {dir: restart}"
BOX = """\
metadata: {n: int64}
data: {x: {type: array, subtype: double, size: $n, global: {size: 100, start: 0}}}
"""
MPIIO = "transport: mpiio; "


def case(text, **changes):
    return {"text": text} | changes


def layout(keys):
    return stream(f"layout: {{{keys}}}")


def rearrange(keys):
    return stream(f"rearrange: {{{keys}}}")


def live(options=""):
    return stream(f"backend: adios2; options: {{engine: sst, {options}}}", "live")


def selected(keys):
    return stream(data=BOX).replace("[x]", f"{{x: {{select: {{{keys}}}}}}}")


CASES = {
    "queue-beyond-memory": (case(live("queue: 62")), case(live("queue: 61"))),
    "job-waits-for-reader": (case(live("wait_for_readers: 1")), case(live("wait_for_readers: 0"))),
    "selection-outside-array": (
        case(selected("start: 90, size: 11")),
        case(selected("start: 90, size: 10")),
    ),
    "stripes-exceed-targets": (case(layout("stripe_count: 49")), case(layout("stripe_count: 48"))),
    "illegal-stripe-size": (case(layout("stripe_size: 1MB")), case(layout("stripe_size: 64KiB"))),
    "stripe-size-below-site-minimum": (
        case(layout("stripe_size: 256KiB"), site=site({"advice": {"min_stripe_size": "512KiB"}})),
        case(layout("stripe_size: 512KiB")),
    ),
    "large-file-on-one-stripe": (
        case(stream(), site=site(ONE_STRIPE)),
        {"job": job(size=512 * MIB)},
    ),
    "too-few-stripes": (case(layout("stripe_count: 6")), case(layout("stripe_count: 7"))),
    "stripes-exceed-file": (
        case(layout("stripe_count: -1"), job=job(size=MIB)),
        {"job": job(size=48 * MIB)},
    ),
    "stripes-far-exceed-nodes": (
        case(layout("stripe_count: 32"), job=job(2)),
        case(layout("stripe_count: 8")),
    ),
    "many-striped-files": (
        case(stream("files: per_node; layout: {stripe_count: 4}")),
        case(stream("files: 8; layout: {stripe_count: 4}")),
    ),
    "striping-not-allowed": (
        case(layout("stripe_count: 8"), site=site({"user_striping": False})),
        {"site": site()},
    ),
    "striping-without-lustre": (
        case(layout("stripe_count: 8"), site=site({"kind": "gpfs"})),
        {"site": site()},
    ),
    "unknown-pool": (case(layout("pool: flsh"), site=site(POOLS)), {"site": site()}),
    "layout-without-pool": (
        case(layout("stripe_count: 8"), site=site(POOLS | {"advice": {"manual_pool": "disk"}})),
        case(layout("stripe_count: 4, pool: flash")),
    ),
    "site-prefers-default-layout": (
        case(layout("stripe_count: 8"), site=site(PROGRESSIVE | INHERIT)),
        {"site": site(PROGRESSIVE)},
    ),
    "file-per-rank-at-scale": (case(stream("files: per_rank"), job=job(256)), {"job": job(128)}),
    "more-files-than-ranks": (case(stream("files: 1025")), case(stream("files: 1024"))),
    "io-ranks-exceed-job": (
        case(rearrange("io_ranks: 8, stride: 4"), job=job(1, 28)),
        {"job": job(1, 29)},
    ),
    "io-ranks-set-by-files": (
        case(stream("files: per_node; rearrange: {io_ranks: 128}")),
        case(stream("files: per_node; rearrange: {io_ranks: 64}")),
    ),
    "too-few-io-ranks": (case(rearrange("io_ranks: 1")), {"job": job(size=64 * MIB)}),
    "too-many-io-ranks": (case(rearrange("io_ranks: 1024")), case(rearrange("io_ranks: 512"))),
    "no-rearranging-at-scale": (case(rearrange("method: none"), job=job(65)), {"job": job(64)}),
    "buffer-splits-stripes": (
        case(rearrange("buffer: 512KiB"), site=site(ONE_STRIPE)),
        case(rearrange("buffer: 5MB"), site=site(ONE_STRIPE)),
    ),
    "posix-without-coherence": (
        case(stream("path: direct; transport: posix"), site=site({"kind": "daos"})),
        {"site": site({"kind": "nfs"})},
    ),
    "hints-unused": (case(stream("hints: {cb_nodes: 4}")), {"site": site({"kind": "daos"})}),
    "hint-ignored-by-mpi": (
        case(stream(MPIIO + "hints: {cray_cb_write_lock_mode: 2, cb_nodes: 4}")),
        {"site": site(mpi={"family": "cray-mpich"})},
    ),
    "misspelt-hint": (
        case(stream(MPIIO + "hints: {cb_nodes_multiplier: 2}")),
        case(stream(MPIIO + "hints: {our_own_hint: 2}")),
    ),
    "bad-hint-value": (
        case(stream(MPIIO + "hints: {cb_buffer_size: 16MiB, romio_cb_write: true}")),
        case(stream(MPIIO + "hints: {cb_buffer_size: 16777216, romio_cb_write: enable}")),
    ),
    "striping-by-hints": (
        case(stream(MPIIO + "hints: {striping_factor: 16}")),
        {"site": site({"kind": "daos"})},
    ),
    "output-on-home": (
        case(stream(file="'${env.HOME}/out.h5'")),
        case(stream(file="/users/../scratch/out.h5")),
    ),
    "output-on-nfs": (case(stream(), site=site({"kind": "nfs"})), {"site": site()}),
    "shared-file-on-local-disk": (case(stream(file="/local/out.h5")), {"job": job(1)}),
    "not-on-compute-nodes": (
        case(stream(), site=site({"on_compute_nodes": False})),
        {"site": site()},
    ),
    "no-file-locks": (case(stream(), site=site({"locking": False})), case(stream(file="out.bin"))),
    "larger-than-file-system": (
        case(stream(), site=site({"capacity": "63GiB"})),
        {"site": site({"capacity": "64GiB"})},
    ),
    "storage-needs-request": (
        case(checkpoint(BOTH), site=site(local_storage=[DISK | {"request": "-C nvme"}])),
        case(checkpoint()),
    ),
    "unknown-file-system": (
        case(stream(file="'${env.OUT}/out.h5'")),
        {"job": job(values={"env.OUT": "/scratch/me"})},
    ),
    "plugin-not-installed": (
        case(stream(file="out.bp"), site=site(plugins=["hdf5"])),
        case(stream()),
    ),
    "too-large-for-format": (
        case(stream("options: {format: cdf2}", "out.nc"), job=job(size=4 * GIB)),
        {"job": job(size=3 * GIB)},
    ),
    "unusable-value": (case(stream(), job=job(values={"n": "1,2"})), {"job": job()}),
    "invalid-size": (case(stream(), job=job(values={"n": "-1"})), {"job": job(values={"n": "0"})}),
    "block-larger-than-array": (
        case(stream(data=BOX), job=job(values={"n": "101"})),
        {"job": job(values={"n": "100"})},
    ),
    "blocks-exceed-array": (
        case(stream(data=BOX), job=job(1, 5, values={"n": "100"})),
        {"job": job(1, 4, values={"n": "100"})},
    ),
    "large-replicated-variable": (
        case(stream(data=DATA.replace(", global: concatenate", ""))),
        case(stream()),
    ),
    "unknown-sizes": (case(stream(), job=job(size=None)), {"job": job()}),
    "accumulators-beyond-memory": (
        case(stream("period: {steps: 5}"), job=job(1, 16, 33 * GIB)),
        {"job": job(1, 16, 31 * GIB)},
    ),
    "period-without-checkpoint": (
        case(stream("period: {steps: 5}")),
        case(stream("period: {steps: 5}") + checkpoint().removeprefix(DATA)),
    ),
    "rounding-without-compression": (
        case(stream("precision: {digits: 3}", "out.nc")),
        case(stream("precision: {digits: 3}; compress: zstd")),
    ),
    "few-bits-kept": (case(stream("precision: {bits: 6}")), case(stream("precision: {bits: 7}"))),
    "no-local-disk": (
        case(checkpoint(LOCAL + ", partner: {}"), site=site(local_storage=[])),
        {"site": site(local_storage=None)},
    ),
    "local-level-on-shared-storage": (case(checkpoint("local: {dir: c}")), case(checkpoint(LOCAL))),
    # 17 GiB a node, three checkpoints and their copies make 102 GiB.
    "too-large-for-local-disk": (
        case(checkpoint(BOTH + ", partner: {}"), job=job(size=64 * 17 * GIB)),
        {"job": job(size=64 * 16 * GIB)},
    ),
    "only-local-levels": (
        case(checkpoint(LOCAL), site=site(local_storage=[DISK | {"wiped_at_job_end": True}])),
        case(checkpoint(BOTH)),
    ),
    "local-level-on-hard-disks": (
        case(checkpoint(BOTH), site=site(local_storage=[DISK | {"kind": "hdd"}]), job=job(4)),
        {"site": site()},
    ),
    "partner-on-one-node": (case(checkpoint(BOTH + ", partner: {}"), job=job(1)), {"job": job(2)}),
    "erasure-group-exceeds-job": (
        case(checkpoint(BOTH + ", erasure: {group: 4}"), job=job(3)),
        {"job": job(4)},
    ),
    "fti-layout": (
        case(checkpoint(BOTH + ", erasure: {group: 4}", "engine: fti"), job=job(6)),
        {"job": job(8)},
    ),
    "too-large-for-fti": (
        case(checkpoint(BOTH, "engine: fti"), job=job(4, 1, 8 * GIB)),
        {"job": job(4, 1, 7 * GIB)},
    ),
    "interval-far-from-optimum": (
        case(checkpoint(BOTH, "interval: 24h"), job=job(node_mtbf="5y")),
        case(checkpoint(BOTH, "interval: 30min")),
    ),
    "staging-beyond-memory": (
        case(stream("async: thread") + "staging: {memory: 4GiB}\n"),
        case(stream("async: thread") + "staging: {memory: 3GiB}\n"),
    ),
    "write-exceeds-staging": (
        case(stream("async: thread") + "staging: {memory: 255MiB}\n"),
        case(stream("async: thread") + "staging: {memory: 256MiB}\n"),
    ),
    "staging-without-local-disk": (
        case(stream() + "staging: {dir: /local}\n", site=site(local_storage=[])),
        {"site": site()},
    ),
    "buffers-beyond-memory": (
        case(rearrange("buffer: 1GiB, io_ranks: 16"), job=job(1, 16, 32 * GIB)),
        case(rearrange("buffer: 1GiB, io_ranks: 8")),
    ),
    "data-beyond-memory": (case(stream(), job=job(1, 16, 65 * GIB)), {"job": job(2, 16, 65 * GIB)}),
    "job-exceeds-machine": (case(stream(), job=job(4097)), {"job": job(4096)}),
    "ranks-exceed-cores": (case(stream(), job=job(1, 17)), {"job": job(1, 16)}),
    "servers-leave-no-ranks": (
        case(stream("async: server") + "servers: {per_node: 1}\n", job=job(64, 1)),
        {"job": job(64, 2)},
    ),
    "unknown-job-size": (
        case(stream(), job=job().model_copy(update={"nodes": None})),
        {"job": job()},
    ),
    "retired-site": (case(stream(), site=site(retired=True)), {"site": site()}),
}
