"""A user's `DecisionModel` subclass."""

MODELS = """
from pydantic_ai.models.decision import DecisionModel, DecisionResponse, NoulAnswer

class Kind(DecisionModel):
    system = "own"
    yes = {"small": 0.8, "large": 0.9}

    def __init__(self, name):
        super().__init__()
        self._name = name

    @property
    def model_name(self):
        return self._name

    async def decide(self, request, model_settings):
        assert "AWAKE" in os.environ
        answers = {name: NoulAnswer(noul=self.yes[self._name]) for name in request.questions}
        return DecisionResponse(answers=answers, model_name=self._name)

class Harsh(Kind):
    yes = {"small": 0.1}

class Narrow(Kind):
    max_questions = 1
"""


def test_class_and_name_keep_answers_apart(project):
    project.module(f"""{MODELS}
@pytest.mark.parametrize("model", [Kind("small"), Kind("large"), Harsh("small")])
def test_it(decision_judge, model):
    verdict = decision_judge(Quality, model=model)("Hello")
    assert verdict.probabilities["polite"][True] == model.yes[model.model_name]
""")
    project.run("--evalr-record", "-k", "model0", env={"AWAKE": "1"}).assert_outcomes(passed=1)
    partly = project.run()
    partly.assert_outcomes(passed=1, failed=2)
    partly.stdout.fnmatch_lines(["*the model changed from own:small (test_app.Kind) to own:small (test_app.Harsh)*"])

    project.run("--evalr-record", env={"AWAKE": "1"}).assert_outcomes(passed=3)
    project.run().assert_outcomes(passed=3)


def test_its_limits_hold(project):
    project.module(f"{MODELS}\ndef test_it(decision_judge): decision_judge(Quality, model=Narrow('small'))('Hello')")
    result = project.run("--evalr-record", env={"AWAKE": "1"})
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*small accepts at most 1 questions; got 2*"])
    assert not (project.path / "cassettes/test_app.yaml").exists()


def test_a_wrapped_model_answers_and_its_class_still_keeps_answers_apart(project):
    project.module(f"""{MODELS}
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
from pydantic_ai.models.fallback import FallbackModel

class Down(Kind):
    async def decide(self, request, model_settings):
        raise ModelAPIError("down", "It is down.")

@pytest.mark.parametrize("wrap", [lambda m: ConcurrencyLimitedModel(m, 1), lambda m: FallbackModel(Down("large"), m)])
@pytest.mark.parametrize("model", [Kind("small"), Harsh("small")])
def test_it(decision_judge, wrap, model):
    verdict = decision_judge(Quality, model=wrap(model))("Hello")
    assert (verdict.model, verdict.probabilities["polite"][True]) == ("small", model.yes["small"])
""")
    project.run("--evalr-record", env={"AWAKE": "1"}).assert_outcomes(passed=4)
    project.run().assert_outcomes(passed=4)
