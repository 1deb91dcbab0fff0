import contextlib
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.importing import Pasted, import_lfs
from tailrace_configurator.sites.lfs import read_df, read_getstripe

SAMPLES = Path(__file__).parents[3] / "shared/data/lustre"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"needs {SAMPLES}")
MIB, GIB = 1 << 20, 1 << 30

DF = """\
UUID                 bytes   Used  Available Use% Mounted on
pike-MDT0000_UUID     1.0T   1.0G       1.0T   1% /lus/pike[MDT:0] f
pike-OST0000_UUID    10.0T   1.0T       9.0T  10% /lus/pike[OST:0] f
pike-OST0001_UUID    10.0T   1.0T       9.0T  10% /lus/pike[OST:1] D
pike-OST0002_UUID    10.0T  10.0T          0 100% /lus/pike[OST:2] NS
pike-OST0003_UUID   : Resource temporarily unavailable
pike-OST000a_UUID    10.0T   1.0T       9.0T  10% /lus/pike[OST:10]

filesystem_summary:  40.0T  13.0T      27.0T  33% /lus/pike
"""
EXTENDING = """\
/lus/pike/run
  lcm_layout_gen:    0
  lcm_entry_count:   3
    lcme_flags:          0
    lcme_extent.e_start: 0
    lcme_extent.e_end:   262144
      stripe_count:  0   stripe_size:   262144   pattern:   mdt   mdt_index: -1
    lcme_flags:          0
    lcme_extent.e_start: 262144
    lcme_extent.e_end:   67108864
      stripe_count:  2   stripe_size:   1048576   pattern:   raid0   stripe_offset: -1   pool: fast
    lcme_flags:          extension
    lcme_extent.e_start: 67108864
    lcme_extent.e_end:   EOF
      stripe_count:  0   extension_size: 67108864   pattern:   raid0   stripe_offset: -1
"""


def counts(text):
    systems = read_df(text, "df").filesystems
    return [(s.name, s.mount, s.osts, s.flash_osts, s.inactive_osts, s.mdts) for s in systems]


def layout(text):
    return [(c.end, c.stripe_count, c.stripe_size, c.pool) for c in read_getstripe(text, "g")]


@needs_samples
@pytest.mark.parametrize(
    ("name", "read", "expected"),
    [
        ("df-plain", counts, [("heron", "/lus/heron", 12, None, None, 1)]),
        ("df-human-two-systems", counts,
         [("home", "/home", 4, None, None, 1), ("work", "/mnt/work", 20, 4, None, 2)]),
        ("df-old-with-inactive", counts, [("scratch", "/scratch", 9, None, 1, 1)]),
        ("getstripe-plain", layout, [(None, 4, MIB, "disk")]),
        ("getstripe-progressive", layout,
         [(16 * MIB, 1, MIB, "flash"), (16 * GIB, 4, 4 * MIB, "disk"),
          (None, -1, 16 * MIB, "disk")]),
    ],
)  # fmt: skip
def test_each_sample_gives_its_values(name, read, expected):
    assert read((SAMPLES / f"{name}.txt").read_text()) == expected


@pytest.mark.parametrize(
    "pasted",
    [
        DF,
        "\ufeff" + DF.replace("\n", "\r\n"),
        "me@login1:/lus/pike> lfs df -hv\n" + DF + "me@login1:/lus/pike> ",
        "".join(f"> {line}\n" for line in DF.splitlines()),
        DF.replace("  ", "\t").replace(" ", "\u00a0"),
        DF + DF,
        DF + DF.replace("bytes", "Inodes").replace("10.0T", "5"),
    ],
)
def test_df_as_people_paste_it(pasted):
    assert counts(pasted) == [("pike", "/lus/pike", 3, 1, 2, 1)]
    assert read_df(pasted, "df").filesystems[0].capacity == 33 * 10**12


def test_df_that_is_cut_short_is_not_taken_for_a_smaller_file_system():
    with pytest.raises(InputError, match="df:4: this target's row is cut short"):
        read_df(DF.replace("10% /lus/pike[OST:1]", "\n10% /lus/pike[OST:1]"), "df")
    assert "may have more than 2 OSTs" in read_df(DF[: DF.index("pike-OST0002")], "df").warnings[0]
    assert read_df(DF, "df").warnings == []


def test_a_reserve_extends_the_component_before_it():
    first, second = read_getstripe(EXTENDING, "g")
    assert (first.on_mdt, first.end, first.stripe_count) == (True, 262144, None)
    assert (second.end, second.stripe_count, second.extension_size) == (None, 2, 64 * MIB)


def test_a_files_layout_is_read_too():
    text = (
        "out.h5\nlmm_stripe_count:  2\nlmm_stripe_size:   4194304\nlmm_pattern: raid0\n\t0 5 0x5\n"
    )
    assert layout(text) == [(None, 2, 4 * MIB, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXTENDING[: EXTENDING.index("    lcme_flags:          ext")], "no complete layout"),
        ("stripe_count: 1\nstripe_count: 2\n", "g:2: a second layout"),
        (EXTENDING * 2, "g:20: a second layout"),
        (DF, "no complete layout"),
        ("stripe_count: many", "stripe_count"),
    ],
)
def test_a_doubtful_layout_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_getstripe(text, "g")


def test_import_puts_the_layout_on_the_file_system_that_holds_the_directory(tailrace, tmp_path):
    (tmp_path / "df").write_text(DF.replace("pike", "carp").replace(" NS", "") + DF)
    (tmp_path / "stripe").write_text(EXTENDING)
    ran = tailrace("site", "import", "--name=Pond", "--lfs-df=df", "--lfs-getstripe=stripe")
    pike, carp = Profile.from_yaml(ran.out, "out").filesystems
    assert (ran.status, ran.err) == (0, "")
    assert (pike.name, len(pike.default_layout), carp.default_layout) == ("pike", 2, None)
    assert "took carp" in tailrace("site", "import", "--name=pond", "--lfs-df=df").err


def test_the_fuzzing_harness_takes_its_seeds():
    folder = Path(__file__).parents[1] / "fuzz"
    try_input = runpy.run_path(str(folder / "fuzz_lfs.py"))["try_input"]
    for seed in (folder / "seeds").iterdir():
        try_input(seed.read_bytes())
        df, stripes = seed.read_text().split("====\n")
        assert counts(df) and layout(stripes)


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(text)))
        junk = draw(st.text(max_size=4) | st.sampled_from(["9" * 30, "\n", ":", "-1", "EOF"]))
        text = text[:start] + junk + text[start + draw(st.integers(0, 40)) :]
    return text


@settings(max_examples=200, derandomize=True, deadline=None)
@given(damaged(DF), damaged(EXTENDING))
def test_damaged_output_gives_a_readable_profile_or_a_message(df, getstripe):
    with contextlib.suppress(InputError):
        profile = import_lfs("x", Pasted(df, "df"), Pasted(getstripe, "g")).profile
        text = profile.to_yaml()
        assert (profile.filesystems[0].osts or 0) <= 4
        assert Profile.model_validate(profile.model_dump(mode="json")).to_yaml() == text
