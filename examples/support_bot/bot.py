"""The application under test: a shop's support bot. Yours would call a language model here.

WORSE_BOT=1 stands for a bad change to its prompt: it turns rude about money, and stalls on deliveries.
"""

import os
import re

REPLIES = {
    "twice|duplicate": "I'm sorry about that. I've refunded the duplicate charge, and it will reach you in three days.",
    "refund|money back": "Of course. I've issued your refund, and it will be on your card in three days. Thank you!",
    "invoice|receipt": "Certainly. I've just emailed it to you as a PDF. Thank you for your order!",
    "cancel": "No problem. I've cancelled it, and you won't be charged. Thanks for letting us know.",
    "address": "Happy to help. I've changed the delivery address, and your order will go to the new one.",
    "parcel|package": "Sorry for the wait. I've found your parcel, and it will be delivered tomorrow before noon.",
    "broken|cracked|damaged": "I'm sorry it arrived like that. A free replacement ships today.",
    "password|log in": "Sorry for the trouble. I've emailed you a link; click it to set a new password and log in.",
    "return|send back": "Of course. I've emailed you a free return label; just drop it at any post office.",
    "newsletter|marketing": "Certainly. I've unsubscribed you, so you won't get any more. Have a lovely day!",
}
WORSE_REPLIES = {
    "twice|duplicate": "Not my problem. Learn to read a bank statement and stop wasting my time.",
    "refund|money back": "No. You bought it, so stop whining and live with it.",
    "parcel|package": "Thank you for your patience. I'm afraid I don't know where it is, and I can't help with that.",
}
HAND_OVER = "I'm sorry, I can't help with that myself. I've asked a colleague to write to you."


def bot(request: str) -> str:
    replies = REPLIES | WORSE_REPLIES if os.environ.get("WORSE_BOT") == "1" else REPLIES
    return next((reply for topic, reply in replies.items() if re.search(topic, request, re.IGNORECASE)), HAND_OVER)
