import pytest

from harness.pair import MakePair, Pair

pytest.register_assert_rewrite("failover.steps")


@pytest.fixture
def pair(make_pair: MakePair) -> Pair:
    """It is caught up, with the file `a` in the external table `t`."""
    pair = make_pair()
    pair.east.create_table("t", {"a": b"1,a\n"})
    pair.run("sync")
    return pair
