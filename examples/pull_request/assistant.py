"""The application under test: it answers a question from a help article, through the plain `openai` client.

WORSE_BOT=1 is the pull request: to save tokens, it sends only the article's first sentence.
"""

import json
import os
from pathlib import Path

from openai import OpenAI

ARTICLES = json.loads(Path(__file__).with_name("articles.json").read_text("utf-8"))

client = OpenAI(base_url="http://localhost:8000/v1", api_key="unused")


def answer(question: str, article: str) -> str:
    text = ARTICLES[article]
    if os.environ.get("WORSE_BOT") == "1":
        text = text[: text.index(".") + 1]
    completion = client.chat.completions.create(
        model="HuggingFaceTB/SmolLM2-135M-Instruct",
        messages=[{"role": "user", "content": f"{text}\n\nAnswer in one short sentence. {question}"}],
        temperature=0,
        max_tokens=40,
    )
    return completion.choices[0].message.content or ""
