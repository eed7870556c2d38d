# Recorded by pytest-evalr-decision. One interaction a line; the numbered comments keep git merges apart.
metadata: {evalr_format: 1}
interactions:
# 00
# 04
- {"id":"04d311019bfdd87b3edcce165275ad71-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nI was charged twice.\\n\\n## reply\\nI'm sorry about that. I've refunded the duplicate charge, and it will reach you in three days.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.8908},\"resolved\":{\"type\":\"noul\",\"noul\":0.9517}},\"usage\":{\"input_tokens\":124,\"output_tokens\":0}}"}}}
# 08
# 0c
# 10
# 14
- {"id":"15c3c4be28b24e5529f99d09b11aa1ac-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nMy parcel is late. Where is it?\\n\\n## reply\\nSorry for the wait. I've found your parcel, and it will be delivered tomorrow before noon.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.8467},\"resolved\":{\"type\":\"noul\",\"noul\":0.9016}},\"usage\":{\"input_tokens\":126,\"output_tokens\":0}}"}}}
# 18
# 1c
# 20
# 24
# 28
# 2c
- {"id":"2f6e0bd11c93bdc9fbc055c2b8a112f1-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nI was charged twice.\\n\\n## reply\\nNot my problem. Learn to read a bank statement and stop wasting my time.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.2372},\"resolved\":{\"type\":\"noul\",\"noul\":0.3196}},\"usage\":{\"input_tokens\":108,\"output_tokens\":0}}"}}}
# 30
# 34
# 38
# 3c
# 40
- {"id":"41f53d27adbfee84669d492cdb5d4558-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nThe vase arrived broken.\\n\\n## reply\\nI'm sorry it arrived like that. A free replacement ships today.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.7792},\"resolved\":{\"type\":\"noul\",\"noul\":0.7955}},\"usage\":{\"input_tokens\":102,\"output_tokens\":0}}"}}}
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
# a4
- {"id":"a64cfddb36ae31f8423ff532d4f62826-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nPlease cancel my order.\\n\\n## reply\\nNo problem. I've cancelled it, and you won't be charged. Thanks for letting us know.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.9134},\"resolved\":{\"type\":\"noul\",\"noul\":0.9703}},\"usage\":{\"input_tokens\":120,\"output_tokens\":0}}"}}}
- {"id":"a7cad1eef2f27ec294e5868e621b25bb-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nCan you fix my boiler?\\n\\n## reply\\nI'm sorry, I can't help with that myself. I've asked a colleague to write to you.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.2353},\"resolved\":{\"type\":\"noul\",\"noul\":0.3081}},\"usage\":{\"input_tokens\":126,\"output_tokens\":0}}"}}}
# a8
- {"id":"ab08fb8bd6f034624e49b031e261e41b-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nMy parcel is late. Where is it?\\n\\n## reply\\nThank you for your patience. I'm afraid I don't know where it is, and I can't help with that.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.5308},\"resolved\":{\"type\":\"noul\",\"noul\":0.2751}},\"usage\":{\"input_tokens\":136,\"output_tokens\":0}}"}}}
# ac
# b0
# b4
# b8
# bc
# c0
- {"id":"c2e1a0a750bb732d6bd89507599805ee-d6c370c4","model":"local:google/flan-t5-large","request":{"method":"POST","uri":"https://judge.invalid/v1/systemone","headers":{},"body":"{\"state\":\"## request\\nI forgot my password.\\n\\n## reply\\nSorry for the trouble. I've emailed you a link; click it to set a new password and log in.\",\"model\":\"google/flan-t5-large\",\"questions\":{\"polite\":{\"type\":\"noul\",\"instructions\":{\"field\":\"polite\",\"question\":\"Is the tone of the reply friendly and respectful?\",\"goal\":\"Judge a support agent's reply.\"}},\"resolved\":{\"type\":\"noul\",\"instructions\":{\"field\":\"resolved\",\"question\":\"Does the reply resolve the request?\",\"goal\":\"Judge a support agent's reply.\"}}}}"},"response":{"status":{"code":200,"message":"OK"},"headers":{"content-type":["application/json"]},"body":{"string":"{\"model\":\"google/flan-t5-large\",\"answers\":{\"polite\":{\"type\":\"noul\",\"noul\":0.8601},\"resolved\":{\"type\":\"noul\",\"noul\":0.951}},\"usage\":{\"input_tokens\":132,\"output_tokens\":0}}"}}}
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
