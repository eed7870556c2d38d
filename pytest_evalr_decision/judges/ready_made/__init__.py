"""How `Faithfulness`, `Correctness` and `Refusal` are judged: one recorded judgement, made of several decisions."""
