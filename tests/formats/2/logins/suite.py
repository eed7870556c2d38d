import base64
import json
import os
import time
import urllib.request
from http.cookiejar import CookieJar

import pytest
from pydantic import BaseModel, Field

from pytest_evalr_decision import ThresholdCalibration, assert_verdict


class Tone(BaseModel):
    polite: bool = Field(description="Is the reply polite?")


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


@pytest.mark.evalr_cassette
def test_a_login():
    jar = CookieJar()
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(jar))
    with opener.open(f"{os.environ['TYPESAFE_BASE_URL']}/login", b"") as response:
        claims = claims_of(json.load(response)["access_token"])
    cookies = {cookie.name: cookie.value for cookie in jar}
    assert (claims["sub"], claims["exp"] - claims["iat"]) == ("ann", 3600)
    assert claims["exp"] > time.time()
    assert sorted(cookies) == ["id", "session", "theme"]
    assert (cookies["theme"], claims_of(cookies["id"])) == ("dark", {"role": "admin"})


def test_a_calibrated_judge(decision_judge):
    calibration = ThresholdCalibration(assurance=None, max_missed=None)
    judge = decision_judge(Tone, model="typesafe:stand-in", labels="labels.csv", calibration=calibration)
    assert_verdict(judge("0 polite=0.95"), polite=True)
