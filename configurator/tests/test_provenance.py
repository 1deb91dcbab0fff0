"""Each fact of a profile keeps its own source through edits and imports."""

import pytest
from strategies import site

from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.provenance import credit_edits
from tailrace_configurator.sites.importing import Pasted, import_lfs

GUIDE = [{"title": "The guide", "date": "2024-01-01", "facts": ["nodes", "filesystems"]}]
ROWS = [f"pike-OST000{n}_UUID 10.0T 1.0T 9.0T 10% /lus/pike[OST:{n}]\n" for n in range(4)]
SUMMARY = "filesystem_summary: 40.0T 4.0T 36.0T 10% /lus/pike\n"
KNOWN = site({"aliases": ["/lus/pike"], "osts": 3, "inactive_osts": 1}, sources=GUIDE)


def titles(profile, path):
    (fact,) = (fact for fact in profile.facts() if fact.path == path)
    return [profile.sources[position].title for position in fact.sources]


def updated(text):
    return import_lfs("pond", Pasted(text, "df"), None, None, KNOWN)


def test_an_edited_fact_is_the_editors_and_the_others_stay_the_guides():
    edited = Profile.from_yaml(KNOWN.to_yaml().replace("4096", "5000"), "p")
    credited = credit_edits(edited, [KNOWN], "ada")
    assert titles(credited, "nodes.count") == ["Edited by ada"]
    assert titles(credited, "nodes.cores") == ["The guide"]


def test_lfs_output_updates_the_entry_of_an_alias_and_is_credited_for_its_counts_alone():
    profile = updated("".join(ROWS) + SUMMARY).profile
    assert [system.name for system in profile.filesystems] == ["scratch", "homes"]
    scratch = profile.filesystems[0]
    assert (scratch.mount, scratch.osts, scratch.inactive_osts) == ("/scratch", 4, None)
    (title,) = titles(profile, "filesystems.scratch.osts")
    assert "lfs df" in title and titles(profile, "filesystems.scratch.mount") == ["The guide"]


def test_rows_that_do_not_add_up_to_the_summary_change_no_count():
    draft = updated("".join(ROWS[2:]) + SUMMARY)
    assert draft.profile.filesystems[0].osts == 3 and "do not add up" in draft.warnings[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lfs_osts_is_read(ending):
    lines = ["$ lfs osts", "OBDS:", "0: pike-OST0000_UUID ACTIVE", "1: pike-OST0001_UUID INACTIVE"]
    (system,) = import_lfs("pond", Pasted(ending.join(lines), "df"), None, None).profile.filesystems
    assert (system.name, system.osts, system.inactive_osts) == ("pike", 1, 1)
