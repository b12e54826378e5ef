billing_mode: PAY_PER_REQUEST
hash_key: id
attributes: [{name: id, type: S}]
