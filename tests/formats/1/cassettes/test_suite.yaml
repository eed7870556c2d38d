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
- {"id":"3565f3e7cb6a60f6e5401978c705b6fc-f93a4d66","also":"9f5d0c7d85349e41b9257eadbca3bf53","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"The key is [redacted-secret].\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 38
# 3c
# 40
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
- {"id":"78ebe89dd0895171bc410fd62c179057-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"polite=0.6\",\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.6}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 7c
# 80
- {"id":"8020ecf0ebaa284d8f15a60dad8d20c4-00000000","request":{"method":"POST","uri":"http://127.0.0.1/echo","headers":{},"body":"{\"say\":\"hello\"}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"said\": \"hello\"}"}}}
- {"id":"81e45bec0e4f91fc41956a1c1b67caa2-31f014b5","model":"test:test","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"polite=0.6\",\"model\":\"test\",\"questions\":{\"verdict\":{\"type\":\"verdict\",\"instructions\":{\"goal\":null,\"background\":null,\"fields\":{\"polite\":[\"yes_no\",\"Is the reply polite?\",[],[[true,null],[false,null]],null,null],\"reason\":[\"text\",null,[],[],null,null]}}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"test\",\"value\":{\"polite\":true,\"reason\":\"It says please.\"},\"usage\":{\"input_tokens\":52,\"output_tokens\":9}}"}}}
# 84
# 88
# 8c
# 90
# 94
# 98
# 9c
# a0
- {"id":"a0c5a6b57d44f6c1101ac3c982dba5fb-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":{\"history\":[{\"user\":\"Hi\"},{\"assistant\":\"Go. polite=0.1\"}]},\"model\":\"stand-in\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the reply polite?\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.1}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# a4
# a8
# ac
# b0
# b4
# b8
# bc
# c0
- {"id":"c09b9bf59cd1c9a9fe467a70d8eb796f-f93a4d66","model":"typesafe:stand-in","request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"## reply: What was said\\nDésolé. stars=3:0.8 topics.bug=0.1\\n\\n## notes\\na\\nb\",\"model\":\"stand-in\",\"questions\":{\"tone\":{\"type\":\"choice\",\"instructions\":{\"field\":\"tone\",\"question\":\"Which tone?\",\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\"},\"criteria\":{\"warm\":null,\"curt\":null,\"none\":\"None of these.\"}},\"stars\":{\"type\":\"choice\",\"instructions\":{\"field\":\"stars\",\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\"},\"criteria\":{\"1\":null,\"2\":null,\"3\":null}},\"effort\":{\"type\":\"score\",\"instructions\":{\"field\":\"effort\",\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\"},\"criteria\":[\"None.\",\"Some.\"]},\"risk\":{\"type\":\"noul\",\"instructions\":{\"field\":\"risk\",\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\"}},\"topics.refund\":{\"type\":\"noul\",\"instructions\":{\"field\":\"topics\",\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\",\"option\":\"refund\"}},\"topics.bug\":{\"type\":\"noul\",\"instructions\":{\"field\":\"topics\",\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\",\"option\":\"bug\"}},\"customer.angry\":{\"type\":\"noul\",\"instructions\":{\"field\":\"customer.angry\",\"context\":[\"Customer: About the customer.\"],\"goal\":\"Ask one of each kind.\",\"background\":\"Be fair.\"},\"criteria\":{\"true\":\"They shout.\",\"false\":\"They are calm.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"customer.angry\":{\"type\":\"noul\",\"noul\":0.95},\"effort\":{\"type\":\"score\",\"score\":0.05,\"confidence\":0.9,\"probabilities\":{\"0\":0.95,\"1\":0.05},\"legend\":{\"0\":\"None.\",\"1\":\"Some.\"}},\"risk\":{\"type\":\"noul\",\"noul\":0.95},\"stars\":{\"type\":\"choice\",\"choice\":\"3\",\"confidence\":0.7,\"probabilities\":{\"1\":0.1,\"2\":0.1,\"3\":0.8}},\"tone\":{\"type\":\"choice\",\"choice\":\"warm\",\"confidence\":0.92,\"probabilities\":{\"curt\":0.025,\"none\":0.025,\"warm\":0.95}},\"topics.bug\":{\"type\":\"noul\",\"noul\":0.1},\"topics.refund\":{\"type\":\"noul\",\"noul\":0.95}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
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
