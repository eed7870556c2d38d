"""Pin a whole verdict without spelling it out. The reply may be reworded, as long as it is judged the same."""

from bot import bot
from quality import Turn


def test_double_charge(judge, verdict_snapshot):
    request = "You charged me twice for the lamp."
    assert judge(Turn(request=request, reply=bot(request))) == verdict_snapshot


def test_return(judge, verdict_snapshot):
    request = "I'd like to return these shoes."
    assert judge(Turn(request=request, reply=bot(request))) == verdict_snapshot
