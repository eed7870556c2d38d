"""What the judge reads, and what it is asked."""

from pydantic import BaseModel, Field


class Turn(BaseModel):
    request: str
    reply: str


class Quality(BaseModel):
    """Judge a support agent's reply."""

    polite: bool = Field(description="Is the tone of the reply friendly and respectful?")
    resolved: bool = Field(description="Does the reply resolve the request?")
