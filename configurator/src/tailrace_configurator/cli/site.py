"""`tailrace site`: list, read, make and publish profiles."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tailrace_configurator.cli.output import show, show_table, tell
from tailrace_configurator.errors import UsageError

if TYPE_CHECKING:
    from tailrace_configurator.sites.catalog import Catalog
    from tailrace_configurator.sites.draft import Draft

app = typer.Typer(no_args_is_help=True, help="List, read, make and publish site profiles.")

Name = Annotated[str, typer.Argument(help="A site's name.")]
NameOrFile = Annotated[str, typer.Argument(help="A name, NAME@REVISION, or a profile file.")]
Known = Annotated[
    str | None,
    typer.Option("--update", metavar="SITE", help="A site or a profile file to bring up to date."),
]
Server = Annotated[
    str | None,
    typer.Option(envvar="TAILRACE_SERVER", help="A `tailrace serve`. Default: your own store."),
]
Secret = Annotated[
    str | None,
    typer.Option(
        "--token",
        envvar="TAILRACE_TOKEN",
        help="For the server. Prefer the variable: other users can see a command line.",
    ),
]


def _catalog() -> "Catalog":
    from tailrace_configurator.sites.catalog import Catalog

    return Catalog.from_environment()


def _show_draft(draft: "Draft") -> None:
    for warning in draft.warnings:
        tell(f"warning: {warning}")
    show(draft.profile.to_yaml())


@app.command("list")
def list_sites() -> None:
    """List every profile that --site can name: as YAML, or as a table on a terminal."""
    from tailrace_configurator.documents.typed import dump, plain

    summaries = _catalog().summaries()
    for summary in summaries:
        if summary.problem:
            tell(f"warning: {summary.problem}")
    if not sys.stdout.isatty():
        show(dump([plain(summary) for summary in summaries]))
        return
    show_table(
        ["name", "operator", "nodes", "cores", "file system", "from", ""],
        [
            (s.name, s.operator, s.nodes, s.cores, s.filesystem, s.shelf, "retired" * s.retired)
            for s in summaries
        ],
    )


@app.command("show")
def show_site(name: NameOrFile) -> None:
    """Print a profile."""
    show(_catalog().resolve(name).to_yaml())


@app.command("probe")
def probe_site(
    directory: Annotated[Path, typer.Argument(help="A directory that jobs write to.")],
    name: Annotated[str | None, typer.Option(help="Default: the cluster's or host's.")] = None,
    update: Known = None,
) -> None:
    """Print a profile of this machine. Run it inside a job to learn about compute nodes."""
    from tailrace_configurator.sites.probe import probe
    from tailrace_configurator.sites.survey import lay_over

    known = _catalog().resolve(update) if update else None
    draft = probe(directory, name)
    if known and name:
        known = known.model_copy(update={"name": draft.profile.name})
    _show_draft(lay_over(known, draft) if known else draft)


@app.command("import")
def import_site(
    lfs_df: Annotated[
        Path, typer.Option(help="The output of `lfs df -v` or `lfs osts`; - is standard input.")
    ],
    name: Annotated[str | None, typer.Option(help="The new profile's name.")] = None,
    lfs_getstripe: Annotated[
        Path | None, typer.Option(help="The output of `lfs getstripe -d DIR`.")
    ] = None,
    filesystem: Annotated[
        str | None, typer.Option(help="Of several, the one that jobs run on and that DIR is in.")
    ] = None,
    update: Known = None,
) -> None:
    """Print a profile made from the output of lfs."""
    from tailrace_configurator.files import read_text
    from tailrace_configurator.sites.importing import Pasted, import_lfs

    known = _catalog().resolve(update) if update else None
    name = name or (known.name if known else None)
    if not name:
        raise UsageError("give the new profile a --name, or name a known one with --update")
    layout = Pasted(read_text(lfs_getstripe), str(lfs_getstripe)) if lfs_getstripe else None
    _show_draft(import_lfs(name, Pasted(read_text(lfs_df), str(lfs_df)), layout, filesystem, known))


@app.command("publish")
def publish_site(
    file: Annotated[Path, typer.Argument(help="A profile.")],
    note: Annotated[str, typer.Option("--note", "-m", help="What changed, and why.")] = "",
    base: Annotated[
        int | None,
        typer.Option(min=0, help="The revision that you started from. Default: the file's."),
    ] = None,
    server: Server = None,
    token: Secret = None,
) -> None:
    """Publish a profile as a new revision, and print it."""
    import getpass

    from tailrace_configurator.documents.edit import apply_edits, set_at
    from tailrace_configurator.files import read_text, replace_text
    from tailrace_configurator.profiles.profile import Profile
    from tailrace_configurator.profiles.provenance import credit_edits
    from tailrace_configurator.sites.publishing import require_usable_tuning
    from tailrace_configurator.sites.remote import Remote

    text = read_text(file)
    profile = Profile.from_yaml(text, str(file))
    require_usable_tuning(profile)
    base = profile.revision if base is None else base
    if server:
        remote = Remote(server, token)
        revision = remote.publish(profile, base or 0, note)
        published = remote.profile(profile.name, revision.number)
    else:
        catalog, author = _catalog(), getpass.getuser()
        credited = credit_edits(profile, catalog.earlier(profile.name), author)
        revision = catalog.revisions.publish(credited, base=base, author=author, note=note)
        published = credited.with_revision(revision.number)
    tell(f"{revision.site} is at revision {revision.number}, {revision.content_hash[:12]}")
    show(published.to_yaml())
    if profile.revision is not None and file.is_file() and os.access(file, os.W_OK):
        # The next edit of this file starts from what was just published.
        replace_text(file, apply_edits(text, [set_at(["revision"], revision.number)], str(file)))


@app.command("pull")
def pull_site(name: Name, server: Server = None, token: Secret = None) -> None:
    """Print a server's newest profile, and keep a copy for --site NAME."""
    from tailrace_configurator.sites.remote import Remote

    catalog = _catalog()
    if not server:
        tell("no --server or TAILRACE_SERVER is given, so this is your own copy")
        show(catalog.find(name).profile.to_yaml())
        return
    profile = Remote(server, token).profile(name)
    tell(f"kept as {catalog.keep_pulled(profile)}")
    if (shelf := catalog.find(profile.name).shelf) != "pulled":
        owner = "your own store" if shelf == "published" else "TAILRACE_SITE_PATH"
        tell(f"warning: --site {profile.name} finds the one in {owner} first; give it this file")
    show(profile.to_yaml())


@app.command("history")
def show_history(name: Name, server: Server = None, token: Secret = None) -> None:
    """List a site's published revisions, the newest first."""
    from tailrace_configurator.sites.remote import Remote

    if server:
        revisions = Remote(server, token).history(name)
    else:
        catalog = _catalog()
        revisions = catalog.revisions.history(catalog.find(name).profile.name)
    show_table(
        ["revision", "published (UTC)", "author", "hash", "note"],
        [
            (r.number, f"{r.created:%Y-%m-%d %H:%M}", r.author, r.content_hash[:12], r.note)
            for r in revisions
        ],
    )


@app.command("diff")
def show_difference(
    before: NameOrFile, after: NameOrFile, server: Server = None, token: Secret = None
) -> None:
    """Print how two profiles differ. With a server, NAME@REVISION is the server's."""
    from tailrace_configurator.profiles.difference import compare_profiles
    from tailrace_configurator.profiles.profile import Profile
    from tailrace_configurator.sites.remote import Remote

    def fetch(argument: str) -> Profile:
        name, _, number = argument.rpartition("@")
        if server and name and number.isdecimal():
            return Remote(server, token).profile(name, int(number))
        return _catalog().resolve(argument)

    show(compare_profiles(fetch(before), fetch(after)).unified)
