# Recorded by pytest-evalr-decision. One interaction a line; the numbered comments keep git merges apart.
metadata: {evalr_format: 1}
interactions:
# 00
- {"id":"01bddb0e19b0a76f0e7bf565bd6f365c-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nRefunds take five days. (1)\\n\\n## answer\\nSoon. (1)\",\"model\":\"stand-in\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything that the answer claims supported by the source?\",\"goal\":\"Check an answer against its source.\",\"method\":\"faithfulness 1\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.95}},\"weakest\":{\"Soon. (1)\":0.95},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 04
# 08
# 0c
# 10
# 14
- {"id":"1552f05b330b165cd0023c545296e0ac-f93a4d66","model":"typesafe:stand-in","under":["GREETING=04bce9 TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"## output\\nGood day. is_rude=0.1\",\"model\":\"stand-in\",\"questions\":{\"greets\":{\"type\":\"noul\",\"instructions\":{\"field\":\"greets\",\"question\":\"Is it true that the output greets?\"},\"criteria\":{\"true\":\"The output greets.\",\"false\":\"That is not so.\"}},\"is_rude\":{\"type\":\"noul\",\"instructions\":{\"field\":\"is_rude\",\"question\":\"Is it true that the output is rude?\"},\"criteria\":{\"true\":\"The output is rude.\",\"false\":\"That is not so.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"greets\":{\"type\":\"noul\",\"noul\":0.95},\"is_rude\":{\"type\":\"noul\",\"noul\":0.1}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
- {"id":"1611158224139887f32b7574f26a33d5-00000000","owner":"test_each_parameter_owns_its_call","variant":"51dd94fa8c9a","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"http://127.0.0.1/echo","headers":{"accept-language":["en"]},"body":"{\"say\":\"Hello.\"}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"said\": \"Hello. (1)\"}"}}}
# 18
# 1c
# 20
# 24
# 28
# 2c
# 30
# 34
# 38
- {"id":"3affb3b7d5ef83e9bdaf753eb0aa54e9-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"## output\\nHello. is_rude=0.1\",\"model\":\"stand-in\",\"questions\":{\"greets\":{\"type\":\"noul\",\"instructions\":{\"field\":\"greets\",\"question\":\"Is it true that the output greets?\"},\"criteria\":{\"true\":\"The output greets.\",\"false\":\"That is not so.\"}},\"is_rude\":{\"type\":\"noul\",\"instructions\":{\"field\":\"is_rude\",\"question\":\"Is it true that the output is rude?\"},\"criteria\":{\"true\":\"The output is rude.\",\"false\":\"That is not so.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"greets\":{\"type\":\"noul\",\"noul\":0.95},\"is_rude\":{\"type\":\"noul\",\"noul\":0.1}},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
# 3c
# 40
- {"id":"4099031032e97810de9b1758c1c531f9-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nRefunds take five days. (1)\\n\\n## answer\\nSoon. (2)\",\"model\":\"stand-in\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything that the answer claims supported by the source?\",\"goal\":\"Check an answer against its source.\",\"method\":\"faithfulness 1\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.95}},\"weakest\":{\"Soon. (2)\":0.95},\"usage\":{\"input_tokens\":300,\"output_tokens\":20}}"}}}
- {"id":"43cdc248baed03093645f1cb785e27d1-f93a4d66","model":"typesafe:stand-in","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"https://api.typesafe.ai/v1/systemone","headers":{},"body":"{\"state\":\"## source\\nRefunds take five days.\\n\\n## answer\\nRefunds take five days. We pay in gold, supported=0.1 of it.\",\"model\":\"stand-in\",\"questions\":{\"supported\":{\"type\":\"noul\",\"instructions\":{\"field\":\"supported\",\"question\":\"Is everything that the answer claims supported by the source?\",\"goal\":\"Check an answer against its source.\",\"method\":\"faithfulness 1\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"stand-in\",\"answers\":{\"supported\":{\"type\":\"noul\",\"noul\":0.1}},\"weakest\":{\"We pay in gold, supported=0.1 of it.\":0.1,\"Refunds take five days.\":0.95},\"usage\":{\"input_tokens\":600,\"output_tokens\":40}}"}}}
# 44
# 48
# 4c
# 50
# 54
# 58
# 5c
- {"id":"5e913a38e1af1be026075873b97aee1d-00000000","owner":"source","variant":"7c67e91773c6","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"http://127.0.0.1/echo","headers":{"accept-language":["en"]},"body":"{\"say\":\"Refunds take five days.\"}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"said\": \"Refunds take five days. (1)\"}"}}}
# 60
# 64
# 68
# 6c
# 70
# 74
# 78
# 7c
- {"id":"7dddffe3db0927d1e3b1ca6d699545d8-00000000","owner":"test_each_parameter_owns_its_call","variant":"8cc2b853e529","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"http://127.0.0.1/echo","headers":{"accept-language":["en"]},"body":"{\"say\":\"Hello.\"}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"said\": \"Hello. (2)\"}"}}}
# 80
- {"id":"8189703ea523bd4f2244d057ba5b3b63-00000000","owner":"test_each_sample_owns_its_call","variant":"fdaf3ac73413","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"http://127.0.0.1/echo","headers":{"accept-language":["en"]},"body":"{\"say\":\"Soon.\"}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"said\": \"Soon. (2)\"}"}}}
# 84
# 88
# 8c
# 90
# 94
# 98
# 9c
# a0
- {"id":"a36e7562ce40a07e039dffa846940598-00000000","owner":"test_each_sample_owns_its_call","variant":"af928d3b4395","under":["TYPESAFE_BASE_URL=a00332"],"request":{"method":"POST","uri":"http://127.0.0.1/echo","headers":{"accept-language":["en"]},"body":"{\"say\":\"Soon.\"}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"said\": \"Soon. (1)\"}"}}}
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
