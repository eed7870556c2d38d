"""A plain claim needs no verdict type and no fixture."""

from bot import bot

from pytest_evalr_decision import assert_holds


def test_double_charge():
    assert_holds(bot("I was charged twice."), "offers a refund", never=["is rude"])
