"""A loopback stand-in for language models, in four wire formats. Its answers are scripted; they are no model's."""

import json
import math
import re

from support.standin import Server


def from_marks(prompt):
    """The first token's probabilities. `yes=0.2` in the input is that of yes, and `pick=o7` names the best option."""
    if options := re.findall(r"^\((\w)\) (.*)", prompt, re.MULTILINE):
        picks = re.findall(r"pick=(\w+)", prompt)
        best = next((letter for letter, option in options if option in picks), "A")
        return {letter: 0.98 if letter == best else 0.02 / (len(options) - 1) for letter, _ in options}
    yes = float(mark[1]) if (mark := re.search(r"yes=([\d.]*\d)", prompt)) else 0.95
    return {"Yes": 0.6 * yes, " yes": 0.2 * yes, "No": 0.8 * (1 - yes), "The": 0.15}


class LanguageStandIn(Server):
    """Set `tokens` to a function from the prompt to each position's probabilities, or `text` to one that writes."""

    def __init__(self):
        super().__init__(self._respond)
        self.tokens = lambda prompt: [from_marks(prompt)]
        self.text = None
        self.gives_logprobs = True
        self.count = lambda prompt: len(prompt) // 4
        self.fault = lambda: None
        self.requests = []
        self.prompts = []

    @property
    def env(self):
        keys = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"], "language-key-0123456789")
        urls = ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_BASE_URL"]
        return keys | dict.fromkeys(urls, self.url)

    def _respond(self, path, headers, body):
        last = (body.get("messages") or body.get("input") or body["contents"])[-1]
        content = last.get("content") or last["parts"]
        prompt = content if isinstance(content, str) else content[0]["text"]
        self.requests.append(body)
        self.prompts.append(prompt)
        if fault := self.fault():
            return fault
        ranked = [sorted(each.items(), key=lambda item: -item[1]) for each in self.tokens(prompt)]
        tops = [[(token, math.log(p)) for token, p in each if p] for each in ranked]
        text = self.text(prompt) if self.text else "".join(top[0][0] for top in tops)
        asked = self.gives_logprobs and "logprobs" in json.dumps(body).lower()
        write = next(write for end, write in FORMATS.items() if end in path)
        return (
            200,
            write(
                body.get("model") or path.split("/")[-1].split(":")[0], text, tops if asked else [], self.count(prompt)
            ),
            {},
        )


def _entries(tops):
    def entry(token, logprob):
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    return [entry(*top[0]) | {"top_logprobs": [entry(*each) for each in top]} for top in tops]


def chat_completions(model, text, tops, tokens):
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "finish_reason": "stop", "message": message, "logprobs": {"content": _entries(tops)}}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": model, "choices": [choice], "usage": usage}


def responses(model, text, tops, tokens):
    content = {"type": "output_text", "text": text, "annotations": [], "logprobs": _entries(tops)}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [content]}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    head = {"id": "1", "object": "response", "created_at": 1, "model": model, "status": "completed"}
    return head | {"output": [message], "usage": usage}


def anthropic(model, text, tops, tokens):
    head = {"id": "1", "type": "message", "role": "assistant", "model": model, "stop_reason": "end_turn"}
    return head | {"content": [{"type": "text", "text": text}], "usage": {"input_tokens": tokens, "output_tokens": 1}}


def gemini(model, text, tops, tokens):
    listed = [[{"token": token, "logProbability": logprob} for token, logprob in top] for top in tops]
    result = {"topCandidates": [{"candidates": top} for top in listed], "chosenCandidates": [top[0] for top in listed]}
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    return {
        "candidates": [candidate | ({"logprobsResult": result} if tops else {})],
        "modelVersion": model,
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1},
    }


FORMATS = {
    "/chat/completions": chat_completions,
    "/responses": responses,
    "/messages": anthropic,
    ":generateContent": gemini,
}
