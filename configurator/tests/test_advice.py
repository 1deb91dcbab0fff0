import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from strategies import DATA, DISK, GIB, MIB, checkpoint, content, job, site, stream

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.check import check
from tailrace_configurator.sites.catalog import SHIPPED, read_profile
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.suitable import optimal_interval

GB, TB = 10**9, 10**12
SITES = {path.stem: read_profile(path) for path in sorted(SHIPPED.iterdir())}
LEVELS = "local: {dir: '${env.TMPDIR}/c'}, partner: {every: 2}, global: {dir: restart, every: 10}"
WHAT_IS_WRITTEN = ("on_event", "when", "write", "file", "append", "compress", "data", "save_on")


def advised(text, profile, run, portable=False):
    advice = advise(StrategyText(text), profile, run, portable)
    assert advice.clean, advice.findings
    return content(advice.text)


def advised_stream(name, run, keys=""):
    return advised(stream(keys), SITES.get(name) if isinstance(name, str) else name, run)[
        "streams"
    ]["s"]


def test_zarr_is_striped_as_a_file_for_each_io_rank():
    def stream_for(file):
        return advised(stream(file=file), site(), job())["streams"]["s"]

    assert stream_for("out.h5")["layout"]["stripe_count"] == 48
    assert "layout" not in stream_for("out.zarr")


STREAM_KEYS = [
    ["", "files: per_rank", "files: 4096", "files: per_node"],
    ["", "layout: {stripe_count: 2000, stripe_size: 100kB, pool: p}", "layout: {stripe_count: 1}"],
    ["", "rearrange: {io_ranks: 1}", "rearrange: {io_ranks: 64, stride: 9, buffer: 1GiB}",
     "rearrange: {method: none}"],
    ["", "path: library", "transport: posix", "transport: mpiio"],
    ["", "hints: {striping_factor: 8, cb_buffer_size: 4MiB, cray_cb_write_lock_mod: 2}"],
    ["", "async: thread", "durable: true"],
    ["", "compress: zstd", "append: {key: step}"],
]  # fmt: skip
CHECKPOINTS = [
    checkpoint(""),
    checkpoint(LEVELS, "keep: 500; async: thread"),
    checkpoint("local: {dir: c}, erasure: {group: 8, parity: 2}", "engine: fti; interval: 1s"),
]


@st.composite
def situations(draw, profile):
    most = profile.nodes.count
    nodes = draw(st.sampled_from([1, most]) | st.integers(1, min(most, 9)) | st.integers(1, most))
    ranks_per_node = draw(st.sampled_from([1, 2, 8, profile.nodes.cores or 4]))
    rank_bytes = draw(st.sampled_from([0, 1024, 4 * MIB, 256 * MIB, GIB]))
    size = rank_bytes * nodes * ranks_per_node
    run = job(nodes, ranks_per_node, size, node_mtbf=draw(st.sampled_from([None, "5y"])))
    keys = "; ".join(draw(st.sampled_from(choices)) for choices in STREAM_KEYS)
    other = draw(st.sampled_from(["nc", "bp", "bin", "zarr"]))
    text = stream(keys) + f"  t: {{on_event: e, write: [x, step], file: t.{other}}}  # mine\n"
    text += draw(st.sampled_from(CHECKPOINTS)).removeprefix(DATA)
    text += draw(st.sampled_from(["", "", "servers: {per_node: 1}\n", "staging: {memory: 1TiB}\n"]))
    return text, run, draw(st.booleans())


@pytest.mark.parametrize("name", SITES)
@settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_advice_passes_the_check_keeps_the_data_and_is_final(name, data):
    text, run, portable = data.draw(situations(SITES[name]))
    advice = advise(StrategyText(text), SITES[name], run, portable)
    assert check(StrategyText(advice.text), SITES[name], run).faults == []
    assert advise(StrategyText(advice.text), SITES[name], run, portable).text == advice.text
    assert "# The user's own words." in advice.text and "# mine" in advice.text
    before, after = content(text), content(advice.text)
    assert (before["data"], before["metadata"]) == (after["data"], after["metadata"])
    for section in ("streams", "checkpoints"):
        for part, keys in before[section].items():
            for key in WHAT_IS_WRITTEN:
                assert after[section][part].get(key) == keys.get(key)


def test_gysela_debug_run_keeps_plain_files():
    result = advised(checkpoint(LEVELS, "engine: fti"), site(), job(1, 16, 520 * 10**6))
    state = result["checkpoints"]["c"]
    assert state["levels"] == {"global": {"dir": "restart"}}
    assert (state["keep"], state.get("engine"), result.get("servers")) == (132, None, None)


def test_gysela_large_run_uses_local_levels_and_a_rank_of_each_node():
    result = advised(checkpoint(), site(), job(1024, 16, int(4.4 * TB)))
    state = result["checkpoints"]["c"]
    assert state["levels"] == {
        "global": {
            "dir": "restart",
            "every": 10,
            "layout": {"stripe_count": 48, "stripe_size": "4MiB"},
        },
        "local": {"dir": "/local/c"},
        "partner": {"every": 2},
    }
    assert (result["servers"], state["async"]) == ({"per_node": 1}, "server")
    assert result["staging"] == {"memory": "4GiB"}
    assert "final_on" not in state


def test_gysela_moving_to_another_machine_ends_with_hdf5():
    text = checkpoint("global: {dir: restart, backend: pnetcdf}")
    state = advised(text, site(), job(1024, 16, int(4.4 * TB)), portable=True)["checkpoints"]["c"]
    assert (state["levels"]["global"]["backend"], "local" in state["levels"]) == ("hdf5", True)
    assert state["final_on"] == {"before_walltime": "10min"}


def test_gysela_on_hard_disks_uses_the_shared_file_system():
    disks = site(local_storage=[DISK | {"kind": "hdd"}])
    advice = advise(StrategyText(checkpoint(LEVELS)), disks, job(4, 16, int(8.5 * GB)))
    assert list(content(advice.text)["checkpoints"]["c"]["levels"]) == ["global"]
    assert "hard disks are no gain" in advice.reasons[0].reason


def test_ftis_head_ranks_serve_no_stream():
    text = stream() + checkpoint(LEVELS, "engine: fti").removeprefix(DATA)
    result = advised(text, site(), job(64, 8))
    assert (result["checkpoints"]["c"]["async"], result["servers"]) == ("server", {"per_node": 1})
    assert result["streams"]["s"]["async"] == "thread"


def test_a_small_disk_gets_parity_in_place_of_a_copy():
    state = advised(checkpoint(), site(), job(32, 16, 32 * 20 * GIB))["checkpoints"]["c"]
    assert sorted(state["levels"]) == ["erasure", "global", "local"]


@pytest.mark.parametrize(
    ("name", "nodes", "size", "expected"),
    [
        ("cab", 16, 213 * 10**6, (16, "1MiB", None)),
        ("cab", 256, 8 * GB, (80, "1MiB", None)),
        ("taurus", 256, TB, None),
        ("tinis", 128, TB, None),
        ("titan", 4, 8 * GB, None),
        ("titan", 1024, TB, (1008, "4MiB", None)),
        ("frontier", 512, 511 * GB, None),
        ("frontier", 512, 513 * GB, (8, "16MiB", "capacity")),
        ("frontier", 9856, 20 * TB, (128, "16MiB", "capacity")),
        ("perlmutter", 8, GB // 2, None),
        ("perlmutter", 8, 50 * GB, (24, "1MiB", None)),
        ("archer2", 16, 64 * GIB, (12, "1MiB", None)),
        ("archer2", 1, MIB, None),
        ("lumi", 25, TB, (25, "4MiB", None)),
        ("lumi", 100, TB, (32, "4MiB", None)),
        ("lumi", 99, TB, (24, "4MiB", None)),
        ("derecho", 512, TB, None),
    ],
)
def test_published_layouts(name, nodes, size, expected):
    layout = advised_stream(name, job(nodes, 16, size), "layout: {stripe_count: 3}").get("layout")
    assert expected == (
        layout and (layout["stripe_count"], layout["stripe_size"], layout.get("pool"))
    )


def test_a_sites_hints_are_set_only_where_mpiio_is_used():
    assert advised_stream("aurora", job(directory="daos"))["hints"]["cb_config_list"] == "*:8"
    assert "hints" not in advised_stream("archer2", job())
    assert (
        advised_stream("archer2", job(), "path: library")["hints"]["cray_cb_write_lock_mode"] == 2
    )


@pytest.mark.parametrize("order", [1, -1])
def test_the_stream_that_creates_a_shared_file_gets_its_layout(order):
    streams = [
        "  first: {on_event: begin, write: [step], file: f.h5}\n",
        "  then: {on_event: e, write: [x], file: f.h5, append: true}\n",
    ]
    result = advised(DATA + "streams:\n" + "".join(streams[::order]), site(), job(64))["streams"]
    assert result["first"]["layout"]["stripe_count"] == 48
    assert result["then"]["layout"] == result["first"]["layout"]


def test_the_administrators_settings_outrank_the_rest_within_their_conditions():
    chosen = {"layout": {"stripe_count": 2}, "rearrange": {"io_ranks": 4}}
    profile = site(tuned=[{"name": "mid", "min_nodes": 2, "max_nodes": 64, "settings": chosen}])
    result = advised_stream(profile, job(64))
    assert {key: result[key] for key in chosen} == chosen
    assert advised_stream(profile, job(65))["layout"]["stripe_count"] == 48
    assert advised_stream(profile, job(2, 1))["rearrange"] == {"io_ranks": 2}


def test_tuned_settings_that_a_format_cannot_take_are_set_aside():
    profile = site(tuned=[{"name": "split", "settings": {"files": "per_node"}}])
    advice = advise(StrategyText(stream(file="out.nc")), profile, job())
    assert advice.clean
    assert "tuned settings do not fit" in advice.text


def test_a_checkpoints_global_level_takes_the_tuned_settings_that_it_has():
    settings = {"files": "per_node", "transport": "posix"}
    profile = site(tuned=[{"name": "split", "settings": settings}])
    state = advised(checkpoint(), profile, job(2, 16, GIB))["checkpoints"]["c"]
    level = state["levels"]["global"]
    assert (level["files"], "transport" in level) == ("per_node", False)


def test_the_interval_is_young_and_dalys():
    # 1 GiB a node at 1 GiB/s, and a failure every 5 years / 32: sqrt(2 x 1 s x 4927500 s) = 52 min.
    state = advised(checkpoint(), site(), job(32, 16, 32 * GIB, node_mtbf="5y"))["checkpoints"]["c"]
    assert state["interval"] == "52min"
    assert optimal_interval(200, 10_000) == pytest.approx(2000 * (1 + 0.1 / 3 + 0.01 / 9) - 200)
    assert optimal_interval(1, 10**9) == pytest.approx(math.sqrt(2e9), rel=1e-4)
    assert optimal_interval(500, 100) == 100


def test_the_command_prints_sizes_and_reasons(tailrace, tmp_path):
    (tmp_path / "s.yaml").write_text(stream())
    job_size = ["--nodes=16", "--ranks-per-node=128", "--set=n=4194304"]
    ran = tailrace("advise", "s.yaml", "--site=archer2", *job_size)
    assert ran.status == 0
    assert "# advice: 64 GiB a write, 1 file, 64 MiB of memory a node; 0.711 s at best." in ran.out
    assert "archer2 advises every OST.\n    layout: {stripe_count: 12," in ran.out


def test_the_command_prints_nothing_that_would_fail_the_check(tailrace, tmp_path):
    (tmp_path / "s.yaml").write_text(stream(file="/home/me/out.h5"))
    arguments = ["advise", "s.yaml", "--site=lumi", "--nodes=2", "--ranks-per-node=2"]
    ran = tailrace(*arguments)
    assert (ran.status, ran.out) == (1, "")
    assert ran.err.startswith("s.yaml:9:11: warning: stream s writes to a home file system")
    assert "file: /home/me/out.h5" in tailrace(*arguments, "--force").out


@pytest.mark.parametrize("include", ["data.yaml", "[data.yaml]", "[{file: ./data.yaml}]"])
def test_advice_finds_its_includes_wherever_it_is_saved(tailrace, tmp_path, include):
    (tmp_path / "my app").mkdir()
    (tmp_path / "my app/data.yaml").write_text(DATA)
    (tmp_path / "my app/s.yaml").write_text(stream(data=f"include: {include}  # ours\n"))
    options = ["--site=lumi", "--nodes=2", "--ranks-per-node=2"]
    text = tailrace("advise", "my app/s.yaml", *options).out
    (tmp_path / "tuned.yaml").write_text(text)
    assert tailrace("advise", "tuned.yaml", *options).out == text and "# ours" in text
    assert (
        f"include: {include} "
        in tailrace("advise", "my app/s.yaml", *options, "--keep-includes").out
    )


@pytest.mark.parametrize(
    "own",
    [
        "streams:\n  t:  # mine\n    {on_event: e, write: [step], file: t.h5}\nreport: mine.json\n",
        "report: mine.json\nstreams: {t: {on_event: e, write: [step], file: t.h5}}  # mine\n",
    ],
)
@pytest.mark.parametrize("anchors", ["", "x-a: &a 1.5\nx-b: *a\n"])
def test_a_stream_in_an_included_file_is_tuned_too(client, own, anchors):
    inner = stream("attributes: {dx: 1.5}", data=f"include: data.yaml\nreport: r.json\n{anchors}")
    includes = {"app/io.yaml": inner, "app/data.yaml": DATA}
    request = {"site": "cab", "job": job().model_dump(), "includes": includes}
    text = f"include: [app/io.yaml, app/data.yaml]\n{own}"
    advice = client.post("/api/v1/advise", json=request | {"text": text}).json()
    result = content(advice["text"])
    assert advice["clean"] and "# mine" in advice["text"] and "dx: 1.5" in advice["text"]
    assert (list(result["streams"]), result["report"]) == (["s", "t"], "mine.json")
    assert result["streams"]["s"]["layout"]["stripe_count"] == 64
    assert (result["data"], "include" in result) == (content(DATA)["data"], False)
    again = client.post("/api/v1/advise", json=request | {"text": advice["text"]}).json()
    assert again["text"] == advice["text"]


def test_a_time_counts_only_the_stripes_that_a_file_has():
    # 2 TB on 16 of at least 450 OSTs, which give 4.6 TB/s together.
    advice = advise(StrategyText(stream()), SITES["frontier"], job(512, 8, 2 * TB))
    assert "12.2 s at best" in advice.text


def test_the_api_gives_the_text_with_its_reasons(client):
    request = {"text": stream(), "site": "cab", "job": job().model_dump()}
    advice = client.post("/api/v1/advise", json=request).json()
    reasons = {reason["path"]: reason["reason"] for reason in advice["reasons"]}
    assert "each node, not each core" in reasons["streams.s.layout"]
    assert "+    layout: {stripe_count: 64, stripe_size: 1MiB}\n" in advice["difference"]
    assert client.post("/api/v1/advise", json={"text": stream(), "site": "cab"}).status_code == 422
