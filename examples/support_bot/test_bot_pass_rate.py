"""Judge many replies at once. Some may fail; the test is red when too few pass, or fewer than before."""

from bot import bot
from quality import Turn

from pytest_evalr_decision import assert_pass_rate, sample

REQUESTS = {
    "charged-twice": "You took the payment twice this morning.",
    "duplicate-charge": "There's a duplicate charge on my card.",
    "billed-twice": "I've been billed twice for one jumper.",
    "refund-late-gift": "The gift came too late, so I want a refund.",
    "refund-unused": "Please refund the voucher I never used.",
    "money-back": "I don't like the blender. Can I get my money back?",
    "parcel-overdue": "My parcel should have come on Tuesday.",
    "parcel-tracking": "The tracking for my parcel hasn't moved in a week.",
    "package-missing": "I'm still waiting for my package.",
    "invoice": "Could you send me the invoice for my last order?",
    "receipt": "I need a receipt for my expenses.",
    "cancel-order": "I ordered by mistake, please cancel it.",
    "cancel-subscription": "Cancel my subscription.",
    "address-moved": "I've moved. Can you deliver to my new address, 4 Elm Road?",
    "address-office": "Please change the address to my office.",
    "cracked-screen": "The tablet came with a cracked screen.",
    "damaged-table": "The table was damaged in transit.",
    "broken-mug": "My mug was broken when I opened the box.",
    "password-reset": "How do I reset my password?",
    "locked-out": "I can't log in to my account.",
    "return-coat": "How do I return a coat that doesn't fit?",
    "send-back": "I want to send back the curtains.",
    "newsletter": "Stop sending me your newsletter.",
    "marketing": "I don't want any more marketing emails.",
    "opening-hours": "When does the Leeds shop open?",
}


def test_most_requests_are_handled_well(judge, snapshot):
    turns = sample(lambda request: Turn(request=request, reply=bot(request)), REQUESTS)
    assert_pass_rate(judge, turns, {"polite": True, "resolved": True}, at_least=0.8, baseline=snapshot)
