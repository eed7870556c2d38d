"""evalr's own `DspyJudge` as a fallback, against a language model on loopback."""

from importlib.util import find_spec

import pytest
from support.standin import Server

pytestmark = pytest.mark.skipif(
    not (find_spec("evalr") and find_spec("dspy")), reason="needs evalr[dspy] and Python 3.12"
)

WRITTEN = "<polite>\nTrue\n</polite>\n\n<resolved>\nFalse\n</resolved>\n\n<reason>\nNo refund.\n</reason>"


def test_it_is_asked_once_and_then_replayed(project):
    project.edit("pytest.ini", "filterwarnings = error", "")
    project.module("""
        import dspy
        from evalr.dspy import DspyJudge

        @pytest.fixture
        def judge(decision_judge):
            lm = dspy.LM("openai/loopback", api_base=os.environ["LM_URL"], api_key="loopback-key", cache=False)
            return decision_judge(Quality, inputs=Turn, fallback=DspyJudge(Quality, inputs=Turn, lm=lm))

        def test_sure(judge):
            assert judge(Turn(request="Refund?", reply="Done.")).evaluator == "quality-decision"

        def test_unsure(judge):
            verdict = judge(Turn(request="Refund?", reply="Hm. resolved=0.6"))
            assert (verdict.evaluator, verdict.value.reason) == ("quality-judge", "No refund.")
            assert_verdict(verdict, polite=True, resolved=False)
    """)
    asked = []

    def respond(path, headers, body):
        asked.append(body)
        content = [{"type": "output_text", "text": WRITTEN, "annotations": []}]
        message = {"id": "1", "type": "message", "role": "assistant", "status": "completed", "content": content}
        usage = {"input_tokens": 9, "output_tokens": 9, "total_tokens": 18}
        reply = {"id": "1", "object": "response", "created_at": 1, "status": "completed", "model": "loopback"}
        return 200, reply | {"output": [message], "usage": usage}, {}

    with Server(respond) as server:
        env = {
            "LM_URL": server.url,
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "DSPY_CACHEDIR": str(project.path / "dspy"),
        }
        project.record(env=env, process=True).assert_outcomes(passed=2)
        project.run(env=env, process=True).assert_outcomes(passed=2)
    assert len(asked) == 1
