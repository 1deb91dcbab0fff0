"""A whole kit: in memory, in a folder, or as an archive."""

import gzip
import io
import posixpath
import tarfile
import time
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from tailrace_configurator.errors import InputError
from tailrace_configurator.files import read_bytes, replace_text
from tailrace_configurator.kit.defaults import site_defaults
from tailrace_configurator.kit.image import definition
from tailrace_configurator.kit.job_script import job_script
from tailrace_configurator.kit.model import Kit, KitFile, KitJob
from tailrace_configurator.kit.readme import readme
from tailrace_configurator.kit.spack import spack_environment
from tailrace_configurator.kit.target import Target
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.publishing import require_usable_tuning


def make_kit(profile: Profile, job: KitJob) -> Kit:
    require_usable_tuning(profile)
    target = Target.of(profile, job)
    defaults = site_defaults(target)
    files = [
        spack_environment(target, defaults.text),
        definition(target),
        job_script(target),
        defaults,
        KitFile(name="profile.yaml", text=profile.to_yaml()),
    ]
    return Kit(site=profile.name, files=[readme(target, files), *files])


def write_kit(kit: Kit, folder: Path, *, replace: bool) -> None:
    """Blanks are filled in by hand, so a file that differs is kept unless `replace`."""
    paths = [(folder / file.name, file) for file in kit.files]
    differing = [f.name for p, f in paths if p.exists() and read_bytes(p) != f.text.encode()]
    if differing and not replace:
        raise InputError(
            f"{folder} has another {', '.join(differing)}; choose another folder, or add --force"
        )
    for path, file in paths:
        replace_text(path, file.text)
        if file.mode & 0o100:
            readable = path.stat().st_mode
            path.chmod(readable | (readable & 0o444) >> 2)


def archive_name(kit: Kit) -> str:
    return f"tailrace-{kit.site}"


def placed_inside(strategies: Mapping[str, str]) -> dict[str, str]:
    """Where each file goes: deep enough that none which is reached by ../ leaves the kit."""
    depth = max((posixpath.normpath(name).split("/").count("..") for name in strategies), default=0)
    return {
        name: name if name.startswith("/") else posixpath.normpath("strategy/" * depth + name)
        for name in strategies
    }


def archive(kit: Kit, strategies: Mapping[str, str] | None = None) -> bytes:
    """A .tar.gz of one folder, with the user's own files, by path, beside the kit's."""
    members: dict[str, tuple[str, int]] = {f.name: (f.text, f.mode) for f in kit.files}
    for name, text in (strategies or {}).items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or path.parts[0] in members:
            raise InputError(f"{name} is outside the kit's folder, or taken in it; rename the file")
        members[str(path)] = (text, 0o644)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, (text, mode) in members.items():
            content = text.encode()
            entry = tarfile.TarInfo(f"{archive_name(kit)}/{name}")
            entry.size, entry.mode, entry.mtime = len(content), mode, int(time.time())
            tar.addfile(entry, io.BytesIO(content))
    return gzip.compress(packed.getvalue())
