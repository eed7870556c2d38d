# Recorded by pytest-evalr-decision. One interaction a line; the numbered comments keep git merges apart.
metadata: {evalr_format: 1}
interactions:
# 00
# 04
# 08
# 0c
# 10
# 14
- {"id":"146591104e75d34989d0d7d53d32cba9-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"Thank you.\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95},\"resolved\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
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
- {"id":"41b10c0f2ae6b7c289e1e2d23ba8d325-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"Refunded.\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95},\"resolved\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 44
# 48
# 4c
# 50
# 54
# 58
# 5c
# 60
# 64
# 68
- {"id":"6b02d88cd51a2c4541d650e5df6942e2-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"resolved=0.1\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95},\"resolved\":{\"type\":\"noul\",\"noul\":0.1}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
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
- {"id":"9fd5d1af4f11e58b71222706f32aea72-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"polite=0.8\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.8},\"resolved\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# a0
# a4
# a8
# ac
# b0
# b4
# b8
# bc
# c0
# c4
# c8
# cc
# d0
# d4
# d8
# dc
# e0
# e4
# e8
# ec
# f0
# f4
# f8
# fc
version: 1
