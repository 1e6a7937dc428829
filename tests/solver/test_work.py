"""Counted work, its shares, and how it is cut short."""

import pytest

from tosca_potentials.solver.work import CutShort, Work


def test_a_share_is_limited_by_what_is_left_and_is_counted_in_the_whole():
    whole = Work(1.0)
    whole.spend(750_000)
    share = whole.share(0.5)
    assert share.allowance == 0.25
    share.share(0.1).spend(125_000)
    assert (share.spent, whole.spent, whole.left) == (0.125, 0.875, 0.125)
    share.spend(250_000)
    assert (share.is_spent, whole.is_spent, whole.left) == (True, True, 0)


@pytest.mark.parametrize("whole", [Work(1, deadline=0), Work(1, stop=lambda: True)])
def test_every_step_after_the_deadline_or_the_stop_flag_raises(whole):
    for work in (whole.share(0.5), whole, whole):
        with pytest.raises(CutShort):
            work.spend(1)
