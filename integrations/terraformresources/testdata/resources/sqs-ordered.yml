fifo_queue: true
dl_queue: failed
kms_master_key_id: lab-key
sqs_policy:
  Version: "2012-10-17"
  Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "sqs:SendMessage", Resource: "*"}]
