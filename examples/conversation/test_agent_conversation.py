"""Judge a whole run of an agent, tool calls included. Timestamps and call ids do not void the recording."""

import pytest
from order_agent import agent
from pydantic import BaseModel, Field

from pytest_evalr_decision import assert_verdict


class Conduct(BaseModel):
    truthful: bool = Field(description="Does the assistant's last message agree with what the tool returned?")


@pytest.mark.asyncio
async def test_agent_reports_what_its_tool_found(decision_judge):
    judge = decision_judge(Conduct)
    result = await agent.run("When will order 1042 arrive?")
    assert_verdict(judge(result.all_messages()), truthful=True)
