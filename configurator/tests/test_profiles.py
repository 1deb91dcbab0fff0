import pytest

from tailrace_configurator.errors import InputError, NotFoundError
from tailrace_configurator.profiles.difference import compare_profiles
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.catalog import SHIPPED, Catalog, read_profile

EXAMPLE = """\
tailrace_profile: 1
name: example
nodes: {count: 512, cores: 64, memory: 256GiB}
local_storage:
  - {kind: nvme, path: /local/scratch, capacity: 1.6TB}
filesystems:
  - {name: scratch, kind: lustre, mount: /scratch, osts: 48, user_striping: true}
"""


def test_the_shipped_sites(catalog):
    summaries = catalog.summaries()
    retired = {site.name for site in summaries if site.retired}
    assert retired == {"titan", "archer", "cab", "taurus", "tinis"}
    assert {site.name for site in summaries} - retired == {
        *("frontier", "perlmutter", "aurora", "polaris", "lumi", "archer2", "derecho"),
        *("leonardo", "workstation"),
    }
    assert not any(site.problem for site in summaries)


@pytest.mark.parametrize("path", sorted(SHIPPED.iterdir()), ids=lambda path: path.stem)
def test_a_shipped_profile_has_a_source_for_every_fact_and_reads_back(path):
    profile = read_profile(path)
    facts = profile.facts()
    assert [fact.path for fact in facts if not fact.sources] == []
    for cited in (cited for source in profile.sources for cited in source.facts):
        assert any(f"{fact.path}.".startswith(f"{cited}.") for fact in facts), cited
    assert profile.origin == "documentation"
    assert "measurement" in profile.notes[0]
    assert Profile.from_yaml(profile.to_yaml(), "copy") == profile
    assert Profile.model_validate_json(profile.model_dump_json()).to_yaml() == profile.to_yaml()


def test_unknown_is_not_none(catalog):
    assert catalog.find("perlmutter").profile.local_storage is None
    assert catalog.find("LUMI").profile.local_storage == []
    assert catalog.find("frontier").profile.filesystems[0].osts is None


def test_the_hash_follows_the_facts_and_not_their_spelling():
    original = Profile.from_yaml(EXAMPLE, "a").content_hash()
    respelt = "\ufeff# ours\r\nrevision: 7\r\n" + EXAMPLE.replace("256GiB", "0.25 TiB")
    respelt = respelt.replace("lustre", "Lustre").replace("example", "Example")
    assert Profile.from_yaml(respelt, "b").content_hash() == original
    assert Profile.from_yaml(EXAMPLE.replace("48", "49"), "c").content_hash() != original


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("osts", "ost", "p.yaml:7:52: filesystems.0: unknown key ost; did you mean osts?"),
        ("256GiB", "256G", "p.yaml:3:32: nodes.memory: cannot read '256G'"),
        ("profile: 1", "profile: 2", "p.yaml:1:1: tailrace_profile: this release reads version 1"),
        (
            "kind: lustre",
            "kind: lustr",
            "p.yaml:7:21: filesystems.0.kind: Input should be 'lustre'",
        ),
        ("name: example", "name: ../x", "p.yaml:2:1: name: use up to 63"),
        (EXAMPLE, "", "p.yaml:1: expected keys such as tailrace_profile"),
    ],
)
def test_a_mistake_in_a_profile_is_named_with_its_line(old, new, message):
    with pytest.raises(InputError) as refusal:
        Profile.from_yaml(EXAMPLE.replace(old, new), "p.yaml")
    assert str(refusal.value).startswith(message)


def test_a_partition_replaces_the_nodes_and_their_disks(catalog):
    leonardo = catalog.find("leonardo").profile
    dcgp = leonardo.on_partition("DCGP")
    assert (dcgp.nodes.cores, dcgp.spack.target) == (112, "sapphirerapids")
    assert dcgp.local_storage[0].capacity == 3_840_000_000_000
    with pytest.raises(NotFoundError, match="use booster, dcgp"):
        leonardo.on_partition("gpu")


def test_a_folder_on_the_site_path_outranks_a_shipped_profile(tmp_path, home):
    (tmp_path / "lumi.yml").write_text(EXAMPLE.replace("example", "lumi"))
    (tmp_path / "broken.yaml").write_text("name: [")
    catalog = Catalog(home, [tmp_path / "absent", tmp_path])
    assert catalog.find("lumi").profile.nodes.count == 512
    assert [site.name for site in catalog.summaries() if site.problem] == ["broken"]
    assert not home.exists()


def test_a_misspelt_site_gets_the_nearest_name(tailrace):
    ran = tailrace("site", "show", "fronteer")
    assert (ran.status, ran.out) == (1, "")
    assert "did you mean frontier?" in ran.err


def test_a_difference_names_the_facts_that_changed():
    before = Profile.from_yaml(EXAMPLE, "a")
    after = Profile.from_yaml(EXAMPLE.replace("osts: 48", "osts: 50, mdts: 2"), "b")
    changes = compare_profiles(before, after).changes
    assert [(change.path, change.before, change.after) for change in changes] == [
        ("filesystems.scratch.osts", "48", "50"),
        ("filesystems.scratch.mdts", None, "2"),
    ]
