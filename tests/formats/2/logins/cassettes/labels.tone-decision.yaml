# Recorded by pytest-evalr-decision. One interaction a line; the numbered comments keep git merges apart.
# Calibrated: thresholds/labels.tone-decision.json
metadata: {evalr_format: 1}
interactions:
# 00
# 04
# 08
- {"id":"0a012cdc19e8510932a6e70feab16609-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"3 polite=0.05\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.05}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 0c
- {"id":"0cdeb51a515c0b92a42c43e0f9458288-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"6 polite=0.95\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 10
# 14
# 18
# 1c
# 20
# 24
- {"id":"26442d12f28ef4b81b4d44ffc3f59381-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"2 polite=0.95\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 28
# 2c
# 30
# 34
# 38
# 3c
# 40
- {"id":"4039c4962065b7782e5b9ffb03b424b1-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"8 polite=0.95\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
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
- {"id":"a1231367aaa36fad8afec13576f0855d-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"4 polite=0.95\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# a4
- {"id":"a6e819c204902b282d4321283e0d4bbe-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"1 polite=0.05\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.05}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# a8
# ac
- {"id":"ad87527e0f3b86292c81974cc141744a-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"0 polite=0.95\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# b0
# b4
# b8
# bc
- {"id":"be9bb27012832a74ec0c39bb4913f6f3-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"5 polite=0.05\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.05}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# c0
# c4
# c8
# cc
# d0
# d4
# d8
- {"id":"da612468b1e058ac487548cd48a1985a-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"9 polite=0.05\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.05}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# dc
# e0
# e4
# e8
# ec
# f0
# f4
- {"id":"f658ea7c0fd18881ab18e4045b71418d-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=e95fb3"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"7 polite=0.05\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.05}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# f8
# fc
version: 1
