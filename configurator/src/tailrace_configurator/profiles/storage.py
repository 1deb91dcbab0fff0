"""What a profile says about file systems and node-local storage. None always means unknown."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from tailrace_configurator.fields import (
    AbsolutePath,
    AnyCase,
    Count,
    Line,
    PoolName,
    Tally,
    VariableName,
)
from tailrace_configurator.model import Model
from tailrace_configurator.units import GIB, KIB, Bytes, Rate, Seconds

LUSTRE_MAX_STRIPES = 2000
LUSTRE_STRIPE_UNIT = 64 * KIB
LUSTRE_STRIPE_SIZE_LIMIT = 4 * GIB

FileSystemKind = Annotated[Literal["lustre", "gpfs", "daos", "nfs", "local"], AnyCase]
LocalKind = Annotated[Literal["nvme", "ssd", "hdd", "memory"], AnyCase]


def is_stripe_size(size: int) -> bool:
    return size % LUSTRE_STRIPE_UNIT == 0 and size < LUSTRE_STRIPE_SIZE_LIMIT


class LocalStorage(Model):
    """Storage inside each compute node."""

    kind: LocalKind
    path: Line | None = None
    """Where a job finds it. It may name environment variables, as in /mnt/bb/$USER."""
    capacity: Bytes | None = None
    """For one node."""
    write_bandwidth: Rate | None = None
    read_bandwidth: Rate | None = None
    request: Line | None = None
    """The scheduler option without which a job does not get it, such as "-C nvme"."""
    wiped_at_job_end: bool | None = None


class Pool(Model):
    """A named group of OSTs."""

    name: PoolName
    kind: Annotated[Literal["nvme", "ssd", "hdd"], AnyCase] | None = None
    osts: Count | None = None
    capacity: Bytes | None = None
    write_bandwidth: Rate | None = None
    read_bandwidth: Rate | None = None


class Component(Model):
    """One extent of a file's layout. A plain layout has one, without an end."""

    end: Bytes | None = None
    """Absent: to the end of the file."""
    stripe_count: Annotated[int, Field(ge=-32, le=LUSTRE_MAX_STRIPES)] | None = None
    """-1 is every OST."""
    stripe_size: Bytes | None = None
    pool: PoolName | None = None
    on_mdt: bool = False
    """The data is kept on the metadata target."""
    extension_size: Bytes | None = None
    """The step by which a self-extending component grows."""


class StripeBand(Model):
    """The site's advice for files from one size up to the next band's."""

    from_size: Bytes = 0
    stripe_count: (
        Annotated[int, Field(ge=1, le=LUSTRE_MAX_STRIPES)] | Literal["inherit", "nodes", "all"]
    )
    """A number; inherit: set no layout; nodes: one for each node of the job; all: every OST."""
    stripe_size: Bytes | None = None
    pool: PoolName | None = None

    @field_validator("stripe_size")
    @classmethod
    def _lustre_accepts(cls, size: int | None) -> int | None:
        if size is not None and not is_stripe_size(size):
            raise ValueError("must be a multiple of 64KiB below 4GiB")
        return size


class StorageAdvice(Model):
    """What the site recommends. It outranks the general rules."""

    shared_file: list[StripeBand] = []
    """Striping for a file that many ranks write, by its size."""
    many_files: list[StripeBand] = []
    """Striping for a file a rank or a node, by the size of one."""
    count_divides_ranks: bool | None = None
    """A shared file's stripe count should divide the number of ranks."""
    min_stripe_size: Bytes | None = None
    manual_pool: PoolName | None = None
    """The pool that any layout set by hand should name."""
    hints: dict[Line, Line] = {}
    """MPI-IO hints for shared files."""
    environment: dict[VariableName, Line] = {}
    """For the job script."""


class FileSystem(Model):
    name: Line
    kind: FileSystemKind
    mount: AbsolutePath | None = None
    aliases: list[AbsolutePath] = []
    """Other paths that lead to it."""
    variables: list[VariableName] = []
    """Environment variables that point into it, such as SCRATCH."""
    role: Annotated[Literal["scratch", "project", "home"], AnyCase] | None = None
    on_compute_nodes: bool | None = None
    request: Line | None = None
    """The scheduler option that a job needs to use it, such as "-l filesystems=flare"."""
    setup: list[Line] = []
    """What a user must do before it appears, in words."""
    module_paths: list[AbsolutePath] = []
    """For `module use`."""
    modules: list[Line] = []
    """Those that a job which runs on it loads."""
    launcher_arguments: list[Line] = []
    """What the launcher needs for such a job."""
    capacity: Bytes | None = None
    purge_after: Seconds | None = None
    osts: Count | None = None
    """Those that can take new files."""
    flash_osts: Tally | None = None
    inactive_osts: Tally | None = None
    """Inactive, failing, full or read-only. Not counted in osts."""
    mdts: Count | None = None
    max_stripe_count: Count | None = None
    """The site's own ceiling."""
    user_striping: bool | None = None
    """Whether users may set a layout."""
    pools: list[Pool] | None = None
    default_layout: list[Component] | None = None
    block_size: Bytes | None = None
    """GPFS's block, or DAOS's chunk."""
    locking: bool | None = None
    """Whether flock works."""
    write_bandwidth: Rate | None = None
    """The peak of the whole file system."""
    read_bandwidth: Rate | None = None
    shared_file_bandwidth: Rate | None = None
    """Measured, writing one well-striped file."""
    single_writer_bandwidth: Rate | None = None
    """Measured, with one writer or one stripe."""
    advice: StorageAdvice = StorageAdvice()

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        ends = [component.end for component in self.default_layout or []]
        closed = [end for end in ends if end is not None]
        if None in ends[:-1] or closed != sorted(set(closed)):
            raise ValueError("default_layout: ends must rise, and only the last may be absent")
        bands = self.advice.shared_file + self.advice.many_files
        for pool in [self.advice.manual_pool, *(band.pool for band in bands)]:
            if pool and self.pools is not None and self.pool(pool) is None:
                raise ValueError(f"advice names the pool {pool}; add it to pools")
        return self

    def pool(self, name: str | None) -> Pool | None:
        return next((pool for pool in self.pools or [] if pool.name == name), None)

    @property
    def paths(self) -> list[str]:
        """The mount, and the other paths that lead to it."""
        return [self.mount, *self.aliases] if self.mount else self.aliases

    @property
    def can_stripe(self) -> bool:
        return self.kind == "lustre" and self.user_striping is not False

    def stripe_limit(self, pool: str | None = None) -> int:
        """The most stripes that one file can have, as far as is known."""
        named = self.pool(pool)
        limits = [self.osts, self.max_stripe_count, named.osts if named else None]
        return min([LUSTRE_MAX_STRIPES, *(limit for limit in limits if limit)])

    def default_component(self, file_bytes: int | None) -> Component | None:
        """The part of the default layout that holds the end of such a file."""
        for component in self.default_layout or []:
            if component.end is None or (file_bytes is not None and file_bytes <= component.end):
                return component
        return None

    def band(self, file_bytes: int, shared: bool) -> StripeBand | None:
        """The site's striping advice for such a file."""
        bands = self.advice.shared_file if shared else self.advice.many_files
        reached = [band for band in bands if band.from_size <= file_bytes]
        return max(reached, key=lambda band: band.from_size, default=None)
