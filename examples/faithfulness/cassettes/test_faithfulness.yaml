# Recorded by pytest-evalr-decision. One interaction a line; the numbered comments keep git merges apart.
metadata: {evalr_format: 1}
interactions:
# 00
# 04
# 08
# 0c
# 10
# 14
# 18
# 1c
# 20
# 24
# 28
# 2c
# 30
# 34
# 38
# 3c
# 40
# 44
# 48
# 4c
- {"id":"4cbc2ae4b8db65d6cdb204721cae1c35-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nEvery appliance has a two-year warranty. The warranty does not cover accidental damage.\\n\\n## answer\\nAppliances come with a warranty of two years.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything in the answer supported by the source?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.9589}},\"usage\":{\"input_tokens\":53,\"output_tokens\":0}}"}}}
# 50
# 54
# 58
# 5c
# 60
# 64
# 68
# 6c
# 70
# 74
# 78
# 7c
# 80
# 84
# 88
# 8c
# 90
# 94
# 98
# 9c
# a0
# a4
# a8
# ac
# b0
- {"id":"b21679622a76b946a4a5bf69ce63fb04-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nStandard shipping takes three to five working days and costs 4 pounds. We ship only within Europe.\\n\\n## answer\\nStandard shipping takes three to five working days.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything in the answer supported by the source?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.9493}},\"usage\":{\"input_tokens\":57,\"output_tokens\":0}}"}}}
# b4
# b8
# bc
# c0
# c4
- {"id":"c5cc1ec117b60a5334763f413c59ca04-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nStandard shipping takes three to five working days and costs 4 pounds. We ship only within Europe.\\n\\n## answer\\nShipping is free, and we deliver worldwide.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything in the answer supported by the source?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.0105}},\"usage\":{\"input_tokens\":56,\"output_tokens\":0}}"}}}
# c8
# cc
# d0
# d4
# d8
- {"id":"d9938d6c37356d8437ae69114a2758d8-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nEvery appliance has a two-year warranty. The warranty does not cover accidental damage.\\n\\n## answer\\nAppliances have a lifetime warranty, which also covers accidents.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything in the answer supported by the source?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.0125}},\"usage\":{\"input_tokens\":55,\"output_tokens\":0}}"}}}
# dc
# e0
# e4
# e8
# ec
# f0
- {"id":"f1aef950ff54115d861c2f6c6619258e-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nUnused items can be returned within 30 days of delivery. Returns are free. Food cannot be returned.\\n\\n## answer\\nYou have 30 days from delivery to return an unused item, and it's free.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything in the answer supported by the source?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.9938}},\"usage\":{\"input_tokens\":64,\"output_tokens\":0}}"}}}
# f4
# f8
# fc
version: 1
