"""The application under test: a pydantic-ai agent with a tool.

A FunctionModel stands in for its language model. WORSE_BOT=1 makes it ignore what the tool returned.
"""

import os

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


def scripted(messages, info):
    last = messages[-1].parts[-1]
    if not isinstance(last, ToolReturnPart):
        number = "".join(filter(str.isdigit, last.content))
        return ModelResponse(parts=[ToolCallPart("look_up_order", {"number": number})])
    if os.environ.get("WORSE_BOT") == "1":
        return ModelResponse(parts=[TextPart("Your order was cancelled, so it will never arrive.")])
    order = last.content
    return ModelResponse(parts=[TextPart(f"Your order has {order['status']} and will arrive on {order['arrives']}.")])


agent = Agent(FunctionModel(scripted))


@agent.tool_plain
def look_up_order(number: str) -> dict[str, str]:
    """Find an order by its number."""
    return {"order": number, "status": "shipped", "arrives": "Friday"}
