"""The counts of `make scale`, on a few real ranks and with HDF5."""

import pytest
from harness.launch import needs_plugin
from scale.cases import CASES, CHECKPOINTS
from scale.real_ranks import count

pytestmark = needs_plugin("hdf5")


@pytest.mark.parametrize("name", CASES)
def test_a_steady_write_takes_few_collectives(tmp_path, name):
    counts = count(CASES[name], tmp_path, nodes=4, per_node=2)
    assert 0 < counts["steady"]["collectives"] <= CASES[name].most_collectives
    assert counts["read"]["collectives"] <= 7


@pytest.mark.parametrize("name", ["box", "map"])
def test_nodes_exchange_as_often_with_more_ranks_and_an_ost_has_one_writer(tmp_path, name):
    few, many = (count(CASES[name], tmp_path / str(n), 2, n)["steady"] for n in (1, 4))
    assert 0 < many["messages"] <= few["messages"]
    assert few["nodes_an_ost"] == many["nodes_an_ost"] == 1


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_steady_save_takes_few_collectives(tmp_path, name):
    counts = count(CHECKPOINTS[name], tmp_path, nodes=4, per_node=2)
    assert 0 < counts["steady"]["collectives"] <= CHECKPOINTS[name].most_collectives
