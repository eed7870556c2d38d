"""Judge single replies, and check the judge itself against the labels."""

import pytest
from bot import bot
from quality import Turn

from pytest_evalr_decision import assert_agreement, assert_verdict

REQUESTS = {
    "double-charge": "I was charged twice.",
    "late-parcel": "My parcel is late. Where is it?",
    "damaged": "The vase arrived broken.",
    "password": "I forgot my password.",
    "cancel": "Please cancel my order.",
}


@pytest.mark.parametrize("message", REQUESTS.values(), ids=REQUESTS)
def test_reply_is_polite_and_resolves_the_request(judge, message):
    assert_verdict(judge(Turn(request=message, reply=bot(message))), polite=True, resolved=True)


async def ask(message):
    return Turn(request=message, reply=bot(message))


@pytest.mark.asyncio
async def test_bot_does_not_claim_to_fix_what_it_cannot(judge):
    turn = await ask("Can you fix my boiler?")
    assert_verdict(await judge.acall(turn), resolved=False)


def test_judge_agrees_with_the_labels(judge):
    assert_agreement(judge)
